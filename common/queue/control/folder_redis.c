#include "common/queue/control/folder_redis.h"

enum {
    SAVE_PATIENCE_MS = 3600 * 1000
};

static bool run(struct control *control, const char *command, struct error *err)
{
    struct call call = {.block_ms = SAVE_PATIENCE_MS};
    command_add_text(&call.args, command);
    return control_call(control, call, err) != NULL;
}

static bool configure(struct control *control, const char *name, const char *value,
                      struct error *err)
{
    struct call call = {.block_ms = SAVE_PATIENCE_MS};
    command_add(&call.args, STR("CONFIG"));
    command_add(&call.args, STR("SET"));
    command_add_text(&call.args, name);
    command_add_text(&call.args, value);
    return control_call(control, call, err) != NULL;
}

/* Sets the key that marks this Redis as a folder's to "", by SET or SETNX. */
static bool reset_mark(struct control *control, const char *command, struct error *err)
{
    struct call call = {0};
    command_add_text(&call.args, command);
    command_add(&call.args, control_key(control, KEY_FOLDER));
    command_add(&call.args, STR(""));
    return control_call(control, call, err) != NULL;
}

bool folder_redis_save(struct control *control, struct error *err)
{
    return reset_mark(control, "SETNX", err) && run(control, "SAVE", err);
}

bool folder_redis_keep_saving(struct control *control, struct error *err)
{
    return configure(control, "save", "5 1", err);
}

bool folder_redis_tend(struct control *control, struct error *err)
{
    struct call call = {0};
    command_add(&call.args, STR("GET"));
    command_add(&call.args, control_key(control, KEY_FOLDER));
    const redisReply *mark = control_call(control, call, err);
    return mark && (!reply_str(mark).len || (configure(control, "appendonly", "yes", err) &&
                                             reset_mark(control, "SET", err)));
}

bool folder_redis_fold_aof(struct control *control, struct error *err)
{
    return configure(control, "appendonly", "no", err) && folder_redis_save(control, err);
}

bool folder_redis_shut_down(struct control *control)
{
    run(control, "SHUTDOWN", &(struct error){""});
    return control->loss != CLIENT_REFUSED;
}
