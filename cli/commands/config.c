#include "cli/commands.h"
#include "cli/crawl_handle.h"
#include "cli/input/user_settings.h"
#include "cli/input/user_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/io/help.h"

static const struct flag FLAGS[] = {
    {"host", 0, "HOST", "override for one host, host:port, or '*' for each", false},
    {0},
};

static void print_value(const char *host, const struct setting *setting, struct str value)
{
    struct buf line = {0};
    buf_printf(&line, "%s%s%s%s=", *host ? "--host " : "", host, *host ? " " : "", setting->name);
    if (setting->traits & SETTING_SECRET && value.len) {
        text_add_printable(&line,
                           strcmp(setting->name, "header") == 0 ? str_cut(&value, ' ') : STR_NONE);
        value = STR("(hidden)");
    }
    text_add_printable(&line, value);
    puts(buf_text(&line));
    buf_clear(&line);
}

/* Those that `chosen` has; with NULL, all of the whole crawl's or all that a host overrides. */
static void print_section(const struct settings *settings, const char *host, const json_t *chosen)
{
    const json_t *section = json_object_get(settings->document, host);
    for (size_t i = 0; i < SETTING_TABLE_SIZE; i++) {
        const struct setting *setting = &SETTING_TABLE[i];
        const json_t *values = json_object_get(section, setting->name);
        if (chosen && !json_object_get(chosen, setting->name)) {
            continue;
        }
        for (size_t j = 0; j < json_array_size(values); j++) {
            print_value(host, setting, str_of(json_string_value(json_array_get(values, j))));
        }
        if (!values && (!*host || chosen)) {
            print_value(host, setting, str_of(*host ? "" : setting->initial));
        }
    }
}

static void print_settings(const struct settings *settings, const char *only_host)
{
    const char *host;
    json_t *section;
    if (!*only_host) {
        print_section(settings, "", NULL);
    }
    json_object_foreach (settings->document, host, section) {
        if (*host && (!*only_host || strcmp(host, only_host) == 0 ||
                      settings_key_is_origin_of(str_of(host), str_of(only_host)))) {
            print_section(settings, host, NULL);
        }
    }
}

static char *read_host(const struct flags *flags, struct error *err)
{
    const char *given = flags_get(flags, "host");
    return !given || strcmp(given, "*") == 0 ? mem_strdup(given ? given : "")
                                             : user_text_parse_host(given, true, err);
}

static json_t *read_edits(const struct flags *flags, const char *host, struct error *err)
{
    json_t *edits = user_settings_gather(flags, NULL, err);
    json_t *typed = json_object();
    bool ok = edits != NULL;
    for (size_t i = 0; ok && i < flags->operand_count; i++) {
        struct str value = str_of(flags->operands[i]);
        struct str name = str_cut(&value, '=');
        ok = value.ptr
                 ? setting_edits_add(typed, host, name, value, err)
                 : setting_find(name, err) && error_set(err, "write it as %s=VALUE", name.ptr);
    }
    setting_edits_override(edits, typed);
    json_decref(typed);
    if (!ok || !setting_edits_bind(edits, NULL, err)) {
        json_decref(edits);
        return NULL;
    }
    return edits;
}

static int configure(struct crawl_handle *crawl, const char *host, json_t *edits)
{
    const char *changed_host;
    json_t *section;
    if (json_object_size(edits) == 0) {
        print_settings(crawl->settings, host);
        return EXIT_DONE;
    }
    int code = user_settings_commit(&crawl->control, edits, &crawl->settings);
    json_object_foreach (code == EXIT_DONE ? edits : NULL, changed_host, section) {
        print_section(crawl->settings, changed_host, section);
    }
    return code;
}

static int run(const struct flags *flags)
{
    struct crawl_handle crawl = {0};
    struct error err;
    char *host = read_host(flags, &err);
    json_t *edits = host ? read_edits(flags, host, &err) : NULL;
    int code =
        edits ? crawl_handle_open(&crawl, flags,
                                  json_object_size(edits) ? CRAWL_HANDLE_WRITE : CRAWL_HANDLE_READ)
              : exit_usage(&err);
    code = crawl_handle_close(&crawl, code == EXIT_DONE ? configure(&crawl, host, edits) : code);
    json_decref(edits);
    free(host);
    return code;
}

static void print_table(void)
{
    puts("\nSettings:");
    help_print_settings("", "=");
}

const struct subcommand COMMAND_CONFIG = {
    "config",
    "show or change a crawl's settings",
    {
        .synopsis = "trawl config [SETTING=VALUE...] [--file crawl.yaml] [OPTION...]",
        .summary =
            "Changes settings for every daemon of the crawl, within two seconds; or prints them.\n"
            "SETTING= restores the default. A repeatable setting is replaced as a whole.",
        .tables = {FLAGS, USER_SETTINGS_FLAGS, ENDPOINT_FLAGS, CRAWL_HANDLE_DIR_FLAGS},
        .print_more = print_table,
        .most_operands = SIZE_MAX,
    },
    run,
};
