#include "common/redis/command.h"

#include "common/core/base/mem.h"

void command_clear(struct command *command)
{
    buf_clear(&command->bytes);
    command->count = 0;
}

void command_write_size(struct buf *out, char kind, size_t size)
{
    buf_add_char(out, kind);
    buf_add_int(out, (int64_t)size);
    buf_add(out, STR("\r\n"));
}

void command_add_joined(struct command *command, struct str prefix, struct str rest)
{
    command_write_size(&command->bytes, '$', prefix.len + rest.len);
    buf_add(&command->bytes, prefix);
    buf_add(&command->bytes, rest);
    buf_add(&command->bytes, STR("\r\n"));
    command->count++;
}

void command_add(struct command *command, struct str word)
{
    command_add_joined(command, word, STR_NONE);
}

void command_add_text(struct command *command, const char *word)
{
    command_add(command, str_of(word));
}

void command_add_int(struct command *command, int64_t word)
{
    size_t length = word <= 0;
    for (int64_t rest = word; rest; rest /= 10) {
        length++;
    }
    command_write_size(&command->bytes, '$', length);
    buf_add_int(&command->bytes, word);
    buf_add(&command->bytes, STR("\r\n"));
    command->count++;
}

void command_add_reply(struct command *command, const redisReply *word)
{
    if (word && word->type == REDIS_REPLY_INTEGER) {
        command_add_int(command, word->integer);
    } else {
        command_add(command, reply_str(word));
    }
}

void command_append(struct command *command, struct command *more)
{
    if (command->count == 0) {
        command_clear(command);
        *command = *more;
        *more = (struct command){0};
        return;
    }
    buf_add(&command->bytes, buf_str(&more->bytes));
    command->count += more->count;
    command_clear(more);
}

void command_seal(struct command *command, struct buf *out)
{
    command_seal_joined(command, &(struct command){0}, out);
}

void command_seal_joined(struct command *first, struct command *rest, struct buf *out)
{
    command_write_size(out, '*', first->count + rest->count);
    buf_add(out, buf_str(&first->bytes));
    buf_add(out, buf_str(&rest->bytes));
    command_clear(first);
    command_clear(rest);
}

void command_seal_words(struct buf *out, const char *first, const char *second, const char *third)
{
    struct command command = {0};
    const char *words[] = {first, second, third};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (words[i]) {
            command_add_text(&command, words[i]);
        }
    }
    command_seal(&command, out);
}
