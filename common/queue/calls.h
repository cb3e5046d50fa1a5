/* The C side of calls.def. For ARGS or STEP `x`, ARGS_ADD(command, x, .name = value...) appends the
 * arguments. For REPLY `x`, x_reply_read() returns a struct x_reply that borrows from the reply. */
#pragma once

#include <endian.h>

#include "common/redis/command.h"

#define ARGS_ADD(command, name, ...) name##_args_add(command, &(struct name##_args){__VA_ARGS__})

enum {
    CALLS_MOST_NUMBERS = 16 /* in one ARGS or STEP */
};

/* The structs. `unused` lets a step have no other member. */
#define ARGS(name, fields)                                                                         \
    struct name##_args {                                                                           \
        fields char unused;                                                                        \
    };
#define STEP ARGS
#define REPLY(name, fields)                                                                        \
    struct name##_reply {                                                                          \
        fields                                                                                     \
    };
#define TEXT(name) struct str name;
#define OPTIONAL TEXT
#define NUMBER(name) int64_t name;
#define ID NUMBER
#define OPTIONAL_ID NUMBER
#define FLAG(name) bool name;
#define LIST(name) const redisReply *name;
#include "common/queue/calls.def"
#include "common/queue/calls_undefine.h"

/* The functions that write arguments. */
#define CALLS_WRITER(name, word, fields)                                                           \
    static inline void name##_args_add(struct command *command, const struct name##_args *args)    \
    {                                                                                              \
        uint64_t numbers[CALLS_MOST_NUMBERS];                                                      \
        size_t count = 0;                                                                          \
        (void)args;                                                                                \
        if (sizeof(word) > 1) {                                                                    \
            command_add(command, STR(word));                                                       \
        }                                                                                          \
        fields if (count)                                                                          \
        {                                                                                          \
            command_add(command, (struct str){(const char *)numbers, count * sizeof *numbers});    \
        }                                                                                          \
    }
#define ARGS(name, fields) CALLS_WRITER(name, "", fields)
#define STEP(name, fields) CALLS_WRITER(name, #name, fields)
#define REPLY(name, fields)
#define TEXT(name) command_add(command, args->name);
#define OPTIONAL TEXT
#define ID(name) command_add_int(command, args->name);
#define OPTIONAL_ID(name)                                                                          \
    args->name ? command_add_int(command, args->name) : command_add(command, STR_NONE);
#define NUMBER(name) numbers[count++] = htole64((uint64_t)args->name);
#define FLAG NUMBER
#include "common/queue/calls.def"
#include "common/queue/calls_undefine.h"
#undef CALLS_WRITER

/* The functions that read replies. They take any reply, as those of reply.h do. */
#define ARGS(name, fields)
#define STEP(name, fields)
#define REPLY(name, fields)                                                                        \
    static inline struct name##_reply name##_reply_read(const redisReply *reply)                   \
    {                                                                                              \
        struct name##_reply read;                                                                  \
        size_t at = 0;                                                                             \
        fields return read; /* NOLINT(bugprone-macro-parentheses): `fields` are statements */      \
    }
#define TEXT(name) read.name = reply_str(reply_at(reply, at++));
#define NUMBER(name) read.name = reply_int(reply_at(reply, at++));
#define FLAG NUMBER
#define LIST(name) read.name = reply_at(reply, at++);
#include "common/queue/calls.def"
#include "common/queue/calls_undefine.h"
