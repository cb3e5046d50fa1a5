/* What a command asks of Redis about the crawl's store. */
#include "common/queue/control/control.h"

bool control_walk(struct control *control, struct str filter, struct error *err)
{
    struct call call = {.script = &SCRIPT_WALK};
    ARGS_ADD(&call.args, walk, .filter = filter);
    return control_call(control, call, err) && control_relay_messages(control, err);
}

bool control_read_saving(struct control *control, struct control_saving *saving, struct error *err)
{
    const redisReply *reply =
        control_call(control, (struct call){.script = &SCRIPT_READ_SETTINGS}, err);
    struct read_settings_reply read = read_settings_reply_read(reply);
    struct str lost = read.lost_secrets;
    *saving = (struct control_saving){read.created, read.is_saved,
                                      lost.len ? json_loadb(lost.ptr, lost.len, 0, NULL) : NULL};
    return reply != NULL;
}

bool control_restore(struct control *control, struct command *step, struct error *err)
{
    struct call call = {.script = &SCRIPT_RESTORE_SETTINGS};
    command_append(&call.args, step);
    return control_call(control, call, err) != NULL;
}
