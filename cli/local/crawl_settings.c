#include "cli/local/crawl_settings.h"

#include <inttypes.h>

#include "cli/input/user_settings.h"
#include "cli/local/crawl_store.h"
#include "cli/local/reparsing.h"
#include "common/core/base/mem.h"
#include "common/core/refresh/revisit.h"
#include "common/core/settings/secrets.h"
#include "common/io/log.h"
#include "common/store/frontier.h"

static const struct {
    const char *name, *value;
} FOLDER_DEFAULTS[] = {
    /* A long backlog makes a folder's parsers no faster. It only takes memory, and goes cold there.
     */
    {"max-backlog", "16MB"},
    {"max-outage", "10m"}, /* since somebody may be waiting at the terminal */
};

static void add_default(json_t *edits, const struct settings *current, const char *name,
                        const char *value)
{
    const json_t *edit = json_object_get(json_object_get(edits, ""), name);
    if (edit ? !json_array_size(edit)
             : !json_object_get(json_object_get(current->document, ""), name)) {
        json_t *added = json_pack("{s{s[s]}}", "", name, value);
        setting_edits_override(edits, added);
        json_decref(added);
    }
}

static void complete_edits(struct crawl *crawl, const char *key)
{
    json_t *edits = crawl->options.edits;
    const struct export_format *format = crawl->options.output.format;
    if (format && format->keep) {
        setting_edits_keep_also(edits, crawl->settings, format->keep);
    }
    if (crawl->options.mirror) {
        setting_edits_keep_also(edits, crawl->settings, "body");
        add_default(edits, crawl->settings, "assets", "on");
    }
    for (size_t i = 0; i < COUNT_OF(FOLDER_DEFAULTS); i++) {
        add_default(edits, crawl->settings, FOLDER_DEFAULTS[i].name, FOLDER_DEFAULTS[i].value);
    }
    add_default(edits, crawl->settings, SETTINGS_STORE_KEY, key);
    if (json_object_del(json_object_get(edits, ""), "every") == 0) {
        log_warn("every needs a fleet that stays up; for a folder, have cron run trawl recrawl");
    }
}

/* A store that several folders share may remember an earlier folder of the same path. */
static bool restore(struct crawl *crawl, const char *key, bool *is_known, struct error *err)
{
    const struct crawl_options *options = &crawl->options;
    bool starts_over =
        (options->fresh || options->dir.is_new) && strcmp(options->store, options->dir.store) != 0;
    return (!starts_over || store_forget_crawl(crawl->store, key, err)) &&
           crawl_store_restore(&crawl->control, crawl->store, key, is_known, err) &&
           status_read(&crawl->status, &crawl->control, err);
}

static bool on_row(void *has_rows, const struct record *record, int64_t cursor)
{
    (void)record;
    (void)cursor;
    *(bool *)has_rows = true;
    return false;
}

/* A store of schema 1 kept no settings. Fetching its pages again on the defaults would erase their
 * fields, and ask for what was excluded. */
static bool check_settings_are_given(const struct crawl *crawl, struct error *err)
{
    const struct crawl_options *options = &crawl->options;
    bool has_rows = false;
    if (crawl->status.counts[COUNT_ADMITTED] || json_object_size(crawl->settings->document) ||
        json_object_size(options->edits) || options->dir.is_new || options->fresh) {
        return true;
    }
    return store_read(crawl->store, &(struct store_filter){.lean = true}, on_row, &has_rows, err) &&
           (!has_rows ||
            error_set(err,
                      "%s has lost its dump.rdb, and its store is of a release that kept no "
                      "settings there. Give them again, as flags or with --file; if they were the "
                      "defaults, give any one",
                      options->dir.path));
}

static bool check_secrets(struct crawl *crawl, struct error *err)
{
    struct control_saving saving;
    bool ok = control_read_saving(&crawl->control, &saving, err);
    if (ok && saving.lost_secrets) {
        secrets_strike(saving.lost_secrets, crawl->settings->document);
        char *names = secrets_describe(saving.lost_secrets);
        ok =
            error_set(err,
                      "%s has lost its dump.rdb, and with it secrets that no store keeps: %s. Give "
                      "them again as flags or with --file, or an empty value to go on without",
                      crawl->options.dir.path, names);
        free(names);
    }
    json_decref(saving.lost_secrets);
    return ok;
}

static bool reparse(struct crawl *crawl, struct error *err)
{
    struct reparsing_counts counts;
    bool ok = reparsing_run(crawl->store, crawl->settings, &counts, err);
    if (ok && counts.pages) {
        log_info("parsed %" PRId64 " kept page%s again", counts.pages,
                 counts.pages == 1 ? "" : "s");
    }
    return ok;
}

/* Redis itself takes up the links that the new settings allow. A round fetches every page anyway.
 */
static bool catch_up(struct crawl *crawl, const struct settings *earlier, struct error *err)
{
    const struct settings *later = crawl->settings;
    if (!crawl->status.round.began_ms || crawl->round_filter.ptr) {
        return true;
    }
    if (later->follow > earlier->follow || later->sitemaps > earlier->sitemaps) {
        if (!control_walk(&crawl->control, STR(REVISIT_FOR_LINKS), err)) {
            return false;
        }
    }
    if (later->settings_digest == earlier->settings_digest) {
        return true;
    }
    log_info("the way that pages are read has changed, so the stored pages are brought up to date");
    /* A kept body says nothing of what a browser would make of the page now. */
    bool may_reparse =
        earlier->keep & RECORD_BIT(RECORD_BODY) && earlier->render_digest == later->render_digest;
    return (!may_reparse || reparse(crawl, err)) &&
           control_walk(&crawl->control, STR("{\"only\":\"stale\"}"), err);
}

static int commit(struct crawl *crawl)
{
    struct error err;
    struct settings *earlier = settings_retain(crawl->settings);
    int code = user_settings_commit(&crawl->control, crawl->options.edits, &crawl->settings);
    if (code == EXIT_DONE && !(check_secrets(crawl, &err) && catch_up(crawl, earlier, &err))) {
        code = exit_failed(&err);
    }
    settings_release(earlier);
    return code;
}

int crawl_settings_apply(struct crawl *crawl)
{
    char *key = crawl_store_key(&crawl->options.dir, crawl->options.store);
    struct error err;
    int64_t version;
    bool is_known = false;
    if (restore(crawl, key, &is_known, &err)) {
        crawl->settings = control_settings(&crawl->control, &version, &err);
    }
    bool ok = crawl->settings && (is_known || check_settings_are_given(crawl, &err));
    if (ok) {
        complete_edits(crawl, key);
    }
    free(key);
    int code = ok ? commit(crawl) : exit_failed(&err);
    if (code == EXIT_DONE && crawl->status.is_restoring) {
        log_warn("%s has lost its dump.rdb, so the crawl is rebuilt from the store",
                 crawl->options.dir.path);
    }
    return code;
}
