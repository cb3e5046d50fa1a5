/* A command or a script to run, and what to do with its reply. */
#pragma once

#include "common/redis/mset.h"

/* A library of Redis's with one function of the same name. That function gets a prefix for its keys
 * as its first key, and the name of a script as its first argument. */
struct library {
    const char *name;
    const char *source;
    const char *lasting_key; /* after the prefix, a key that exists as long as the others do */
    const struct script *migration; /* takes no arguments, and may need many calls */
    const struct script *mset;      /* does what MSET does, even at maxmemory */
};

struct script {
    const struct library *library;
    const char *name;
};

/* The reply is freed on return, unless the callee takes it by setting *reply to NULL. */
typedef void call_reply_fn(void *context, redisReply **reply);

struct call {
    const struct script *script; /* if NULL, `args` is a whole command */
    struct command args;
    struct mset mset;   /* if not empty, is stored first, in one transaction with the script */
    const char *prefix; /* if not the client's own; or any key, to send a command to its slot */
    int64_t replica_wait_ms; /* how long the reply may wait for a replica to have the writes */
    int64_t block_ms;        /* how long the command may block */
    const char *tolerated;   /* errors that begin so are replies; any other loses the connection */
    call_reply_fn *on_reply;
    void *context;
};
