/* The words of a Redis command, or some of them. */
#pragma once

#include "common/core/base/buf.h"
#include "common/redis/reply.h"

/* Zeroed is empty. */
struct command {
    struct buf bytes;
    size_t count;
};

void command_clear(struct command *command);

/* Appends the line that says how many words ('*') or bytes ('$') follow. */
void command_write_size(struct buf *out, char kind, size_t size);

/* An absent value is sent as the empty string. */
void command_add(struct command *command, struct str word);
void command_add_text(struct command *command, const char *word);
void command_add_int(struct command *command, int64_t word);
void command_add_reply(struct command *command, const redisReply *word); /* a string or integer */
void command_add_joined(struct command *command, struct str prefix, struct str rest);

/* Moves the words of `more` to the end. */
void command_append(struct command *command, struct command *more);

/* Appends the command as it goes on the wire, and leaves it empty. */
void command_seal(struct command *command, struct buf *out);

void command_seal_joined(struct command *first, struct command *rest, struct buf *out);

/* Appends a whole command of up to three words; a NULL is left out. */
void command_seal_words(struct buf *out, const char *first, const char *second, const char *third);
