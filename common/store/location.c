#include "common/store/location.h"

#include "common/core/base/mem.h"
#include "common/core/base/text.h"

/* Such as "host=h dbname=d" or "Server=h;Database=d", but not "host=a.test/pages.db". */
static bool has_connection_keys(const char *location)
{
    static const char *const KEYS[] = {"host",    "hostaddr", "port",   "dbname",  "user",
                                       "service", "sslmode",  "server", "database"};
    struct str rest = str_of(location);
    struct str key = str_trim(str_cut(&rest, '='));
    bool found = false;
    for (size_t i = 0; rest.ptr && i < COUNT_OF(KEYS); i++) {
        found |= str_is_nocase(key, KEYS[i]);
    }
    return found && (strpbrk(location, " ;") || !strpbrk(location, "/."));
}

/* Such as "user:password@host", or a line of ~/.pgpass with its five fields. */
static bool has_user_and_password(const char *location)
{
    size_t colons = 0;
    for (const char *c = location; *c; c++) {
        colons += *c == ':';
        if (colons >= 4 || (colons && *c == '@')) {
            return true;
        }
    }
    return false;
}

bool location_is_for_a_server(const char *location)
{
    struct str text = str_of(location);
    bool is_path = str_starts(text, "./") || (str_starts(text, "/") && !str_starts(text, "//"));
    return strstr(location, "://") || text_find_password(text).ptr ||
           (!is_path && (has_connection_keys(location) || has_user_and_password(location)));
}
