#include "cli/report/command_line.h"

#include "common/core/base/mem.h"

static bool is_plain(const char *word)
{
    size_t len = 0;
    while (ascii_is_alpha(word[len]) || ascii_is_digit(word[len]) ||
           (word[len] && strchr("_-./:,=@%+", word[len]))) {
        len++;
    }
    return len > 0 && !word[len];
}

void command_line_add(struct buf *line, const char *name, const char *value)
{
    buf_printf(line, " --%s", name);
    if (!value || is_plain(value)) {
        buf_printf(line, "%s%s", value ? " " : "", value ? value : "");
        return;
    }
    buf_add_text(line, " '");
    for (struct str rest = str_of(value); rest.ptr;) {
        buf_add(line, str_cut(&rest, '\''));
        buf_add_text(line, rest.ptr ? "'\\''" : "'");
    }
}

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0) {
        names++;
    }
    return *names != NULL;
}

void command_line_add_typed(struct buf *line, const struct flags *flags,
                            const char *const *left_out)
{
    for (size_t i = 0; i < COUNT_OF(flags->usage->tables); i++) {
        for (const struct flag *flag = flags->usage->tables[i]; flag && flag->name; flag++) {
            bool is_wanted = flags_is_typed(flags, flag->name) && !is_among(flag->name, left_out);
            const json_t *values = is_wanted ? flags_all(flags, flag->name) : NULL;
            for (size_t j = 0; j < json_array_size(values); j++) {
                command_line_add(line, flag->name,
                                 flag->value ? json_string_value(json_array_get(values, j)) : NULL);
            }
        }
    }
}
