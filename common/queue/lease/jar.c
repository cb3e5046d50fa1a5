#include "common/queue/lease/jar.h"

#include "common/core/http/cookie.h"
#include "common/queue/calls.h"

bool jar_add_change(struct command *args, const struct jar_change *change)
{
    struct cookie cookie;
    struct buf key = {0};
    if (!cookie_read(&cookie, change->line)) {
        return false;
    }
    cookie_write_key(&cookie, &key);
    ARGS_ADD(args, cookie, .domain = cookie.domain, .key = buf_str(&key),
             .line = change->removes ? STR_NONE : change->line, .jar = str_of(change->jar),
             .is_login = change->is_login);
    buf_clear(&key);
    return true;
}
