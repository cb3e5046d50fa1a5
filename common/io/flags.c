#include "common/io/flags.h"

#include <ctype.h>
#include <stdio.h>

#include "common/core/base/mem.h"
#include "common/core/base/suggest.h"
#include "common/core/settings/setting_edits.h"
#include "common/core/settings/settings.h"
#include "common/io/help.h"
#include "common/io/log.h"

enum {
    MAX_NAMES = 128
};

struct reader {
    char **argv;
    int argc, at;
};

/* The flags of all the usage's tables, and those that every program has. */
static size_t list_flags(const struct usage *usage, const struct flag *all[MAX_NAMES])
{
    size_t count = 0;
    for (const struct flag *flag = FLAGS_OF_LOG; flag->name; flag++) {
        all[count++] = flag;
    }
    for (size_t i = 0; i < COUNT_OF(usage->tables) && usage->tables[i]; i++) {
        for (const struct flag *flag = usage->tables[i]; flag->name; flag++) {
            all[count++] = flag;
        }
    }
    return count;
}

static void add_value(struct flags *flags, const char *name, struct str value)
{
    if (!flags_all(flags, name)) {
        json_object_set_new(flags->values, name, json_array());
    }
    /* File names need not be UTF-8. */
    json_array_append_new(json_object_get(flags->values, name),
                          json_stringn_nocheck(value.ptr, value.len));
}

static bool take_value(struct reader *reader, struct str *value, struct error *err)
{
    if (!value->ptr && reader->at + 1 == reader->argc) {
        return error_set(err, "%s needs a value", reader->argv[reader->at]);
    }
    *value = value->ptr ? *value : str_of(reader->argv[++reader->at]);
    return true;
}

static bool read_flag(struct flags *flags, struct reader *reader, const struct flag *flag,
                      struct str value, struct error *err)
{
    if (!flag->value && value.ptr) {
        return error_set(err, "--%s takes no value", flag->name);
    }
    if (flag->value && !take_value(reader, &value, err)) {
        return false;
    }
    add_value(flags, flag->name, flag->value ? value : STR("on"));
    json_object_set_new(flags->typed, flag->name, json_true());
    return true;
}

static bool read_setting(struct flags *flags, struct reader *reader, const struct setting *setting,
                         struct str value, struct error *err)
{
    int64_t ignored;
    if (setting->type == SETTING_SWITCH && !value.ptr &&
        !setting_parse(setting, str_of(reader->argv[reader->at + 1]), &ignored, err)) {
        value = STR("on");
    }
    return take_value(reader, &value, err) &&
           setting_edits_add(flags->settings, "", str_of(setting->name), value, err);
}

static bool refuse_unknown(const struct usage *usage, struct str word, struct error *err)
{
    const struct flag *all[MAX_NAMES];
    const char *names[2 * MAX_NAMES] = {"help", "help-all", "version"};
    size_t count = 3;
    for (size_t i = list_flags(usage, all); i-- > 0;) {
        names[count++] = all[i]->name;
    }
    for (size_t i = 0; usage->takes_settings && i < SETTING_TABLE_SIZE; i++) {
        names[count++] = SETTING_TABLE[i].name;
    }
    struct str name = str_skip(word, str_starts(word, "--") ? 2 : 1);
    const char *nearest = suggest_nearest(name, names, count);
    if (nearest) {
        return error_set(err, "unknown flag %.*s; did you mean --%s?", STR_ARG(word), nearest);
    }
    if (setting_find(name, err)) {
        return error_set(err, "%.*s is a crawl setting; set it with trawl config %.*s=VALUE",
                         STR_ARG(word), STR_ARG(name));
    }
    return error_set(err, "unknown flag %.*s; %s lists them", STR_ARG(word),
                     usage->common_flags ? "--help-all" : "--help");
}

static bool read_option(struct flags *flags, struct reader *reader, struct error *err)
{
    struct str value = str_of(reader->argv[reader->at]);
    bool is_long = str_starts(value, "--");
    char letter = value.ptr[1];
    struct str attached = value.len > 2 ? str_skip(value, 2) : STR_NONE;
    struct str word = str_cut(&value, '=');
    const struct flag *all[MAX_NAMES];
    for (size_t i = list_flags(flags->usage, all); i-- > 0;) {
        if (is_long ? str_is(str_skip(word, 2), all[i]->name) : letter == all[i]->letter) {
            return read_flag(flags, reader, all[i], is_long ? value : attached, err);
        }
    }
    const struct setting *setting =
        is_long && flags->usage->takes_settings ? setting_find(str_skip(word, 2), err) : NULL;
    return setting ? read_setting(flags, reader, setting, value, err)
                   : refuse_unknown(flags->usage, word, err);
}

static void read_environment(struct flags *flags)
{
    const struct flag *all[MAX_NAMES];
    for (size_t i = list_flags(flags->usage, all); i-- > 0;) {
        char variable[64];
        snprintf(variable, sizeof variable, "TRAWL_%s", all[i]->name);
        for (char *c = variable; *c; c++) {
            *c = (char)(*c == '-' ? '_' : toupper(*c));
        }
        struct str value = str_of(getenv(variable));
        if (all[i]->from_environment && value.len && !flags_all(flags, all[i]->name)) {
            add_value(flags, all[i]->name, value);
        }
    }
}

static bool check_operands(const struct flags *flags, struct error *err)
{
    const struct usage *usage = flags->usage;
    if (flags->operand_count > usage->most_operands) {
        return error_set(err, "unexpected argument \"%s\"; usage: %s",
                         flags->operands[usage->most_operands], usage->synopsis);
    }
    return flags->operand_count >= usage->least_operands ||
           error_set(err, "an argument is missing; usage: %s", usage->synopsis);
}

bool flags_parse(struct flags *flags, const struct usage *usage, int argc, char **argv, int *code)
{
    *flags = (struct flags){usage,
                            json_object(),
                            json_object(),
                            json_object(),
                            mem_resize(NULL, (size_t)argc, sizeof(char *)),
                            0};
    struct error err;
    bool ok = true;
    bool only_operands = false;
    *code = EXIT_DONE;
    for (struct reader reader = {argv, argc, 1}; ok && reader.at < argc; reader.at++) {
        struct str word = str_of(argv[reader.at]);
        if (only_operands || word.len < 2 || word.ptr[0] != '-') {
            flags->operands[flags->operand_count++] = word.ptr;
        } else if (str_is(word, "--help") || str_is(word, "-h")) {
            help_print(usage);
            return false;
        } else if (str_is(word, "--help-all")) {
            help_print_all(usage);
            return false;
        } else if (str_is(word, "--version")) {
            help_print_version();
            return false;
        } else {
            only_operands = str_is(word, "--");
            ok = only_operands || read_option(flags, &reader, &err);
        }
    }
    read_environment(flags);
    if (!ok || !log_configure(flags_get(flags, "log-format"), flags_get(flags, "verbose"), &err) ||
        !check_operands(flags, &err)) {
        *code = exit_usage(&err);
        return false;
    }
    return true;
}

void flags_clear(struct flags *flags)
{
    json_decref(flags->values);
    json_decref(flags->typed);
    json_decref(flags->settings);
    free(flags->operands);
}

bool flags_is_typed(const struct flags *flags, const char *name)
{
    return json_object_get(flags->typed, name) != NULL;
}

const json_t *flags_all(const struct flags *flags, const char *name)
{
    return json_object_get(flags->values, name);
}

const char *flags_get(const struct flags *flags, const char *name)
{
    const json_t *values = flags_all(flags, name);
    return json_string_value(json_array_get(values, json_array_size(values) - 1));
}

bool flags_number(const struct flags *flags, const char *name,
                  bool (*parse)(struct str, int64_t *, struct error *), int64_t *value,
                  struct error *err)
{
    const char *text = flags_get(flags, name);
    return !text || parse(str_of(text), value, err) || error_wrap(err, "--%s", name);
}
