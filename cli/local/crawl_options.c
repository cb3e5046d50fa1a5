#include "cli/local/crawl_options.h"

#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/input/settings_check.h"
#include "cli/input/user_settings.h"
#include "cli/local/crawl_server.h"
#include "cli/local/crawl_store.h"
#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "common/core/policy/render_mode.h"
#include "common/export/link_report.h"
#include "common/io/folder.h"
#include "common/io/log.h"
#include "fetcher/http/network.h"
#include "renderer/browser/sandbox.h"
#include "updater/updater.h"

#define LINK_CHECK_MARK "link-check"

const struct flag CRAWL_OPTIONS_FLAGS[] = {
    {"output", 'o', "FILE", "FILE.jsonl, .csv, .xlsx or .xml; DIR/ for Markdown; - to stream",
     false},
    {"columns", 0, "NAME,...", "the keys and fields that the output has", false},
    {"mirror", 0, "DIR", "write a copy of the site there, to browse offline", false},
    {"dir", 0, "DIR", "where the crawl is kept (<first seed's host>.trawl)", true},
    {"max-time", 0, "D", "stop after this long, as for Ctrl-C, and exit 4", false},
    {"fresh", 0, NULL, "drop what the folder holds, and start over", false},
    {"store", 0, "FILE|URL", "a SQLite file or postgresql://... (DIR/pages.db)", false},
    {"name", 0, "NAME", "the prefix of the crawl's Redis keys (trawl)", true},
    {"listen", 0, "ADDR:PORT", "serve the dashboard there while it runs", false},
    {"token", 0, "TOKEN", "what the dashboard asks for; without it, one is made", true},
    {0},
};

static bool check_daemon_flags(const struct flags *flags, struct error *err)
{
    struct network network;
    struct updater_options options;
    bool ok = network_from_flags(&network, flags, err) &&
              updater_options_from_flags(&options, flags, err);
    network_clear(&network);
    return ok;
}

static bool plan_output(struct crawl_options *options, const struct flags *flags, struct error *err)
{
    struct export_request *output = &options->output;
    *output = (struct export_request){.path = flags_get(flags, "output"),
                                      .columns = flags_get(flags, "columns")};
    options->streams = str_is(str_of(output->path), "-");
    if (output->columns && (!output->path || options->streams)) {
        return error_set(err, "--columns needs -o FILE");
    }
    return !output->path || export_format_of_path(output->path, &output->format, err);
}

static bool has_file(const char *folder, const char *name)
{
    char *path = mem_printf("%s/%s", folder, name);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

/* A link check starts fresh, so it must keep out of a folder that holds a crawl. */
static char *folder_for(const struct crawl_options *options, const char *given)
{
    if (!given) {
        return mem_printf("%s%s.trawl", options->seeds.first_host,
                          options->checks_links ? ".links" : "");
    }
    bool is_taken =
        options->checks_links && has_file(given, "pages.db") && !has_file(given, LINK_CHECK_MARK);
    return mem_printf("%s%s", given, is_taken ? "/links.trawl" : "");
}

static bool plan_folder(struct crawl_options *options, const struct flags *flags, struct error *err)
{
    const char *given = flags_get(flags, "dir");
    if (!given && !options->seeds.count) {
        return error_set(err, "give a URL to crawl, as in: trawl crawl https://example.org");
    }
    char *path = folder_for(options, given);
    bool ok = crawl_dir_init(&options->dir, path, flags_get(flags, "name"), err);
    free(path);
    options->store = flags_get(flags, "store") ? flags_get(flags, "store") : options->dir.store;
    if (ok && !options->seeds.count &&
        (options->fresh || access(options->dir.seed_hosts, F_OK) != 0)) {
        return error_set(err,
                         "give a URL to crawl; without one, %s can only be resumed, if it "
                         "holds a crawl",
                         options->dir.path);
    }
    return ok;
}

/* With no seeds to say whose a credential is, it is for the host that has had the crawl's. */
static json_t *origins_for_credentials(const struct crawl_options *options,
                                       const struct flags *flags)
{
    json_t *named = options->seeds.origins ? options->seeds.origins : options->file_origins;
    struct crawl_dir dir = {0};
    json_t *origins = json_incref(named);
    if (!named && flags_get(flags, "dir") && json_object_size(options->edits) &&
        crawl_dir_init(&dir, flags_get(flags, "dir"), flags_get(flags, "name"),
                       &(struct error){""})) {
        const char *location = flags_get(flags, "store") ? flags_get(flags, "store") : dir.store;
        char *key = crawl_store_key(&dir, location);
        origins = crawl_store_origins_with_secrets(location, key);
        free(key);
    }
    crawl_dir_clear(&dir);
    return origins;
}

static bool plan_settings(struct crawl_options *options, const struct flags *flags,
                          struct error *err)
{
    json_t *origins = origins_for_credentials(options, flags);
    struct settings *settings = setting_edits_bind(options->edits, origins, err)
                                    ? settings_check_apply(NULL, options->edits, err)
                                    : NULL;
    json_decref(origins);
    if (!settings) {
        return false;
    }
    if (render_mode_is_used(settings) && !sandbox_finds_program(err)) {
        settings_release(settings);
        return false;
    }
    seeds_add_logins(&options->seeds, options->edits);
    options->checks_links = settings->check_links;
    options->fresh = flags_get(flags, "fresh") || options->checks_links;
    if (options->output.format && options->output.format->is_folder &&
        options->seeds.first_has_path &&
        !json_object_get(json_object_get(options->edits, ""), "scope")) {
        log_info("crawling all of %s; --scope prefix would keep to the seed's folder",
                 options->seeds.first_host);
    }
    settings_release(settings);
    return !options->checks_links || link_report_check(&options->output, err);
}

int crawl_options_read(struct crawl_options *options, const struct flags *flags)
{
    const char *name = flags_get(flags, "name");
    const struct seeds no_seeds = {.crawl_name = name ? name : "trawl", .takes = SEEDS_ALL_LOGINS};
    struct error err;
    *options = (struct crawl_options){.seeds = no_seeds};
    options->max_time_ms = INT64_MAX / 2;
    if (!check_daemon_flags(flags, &err) || !plan_output(options, flags, &err) ||
        !flags_number(flags, "max-time", units_parse_duration, &options->max_time_ms, &err)) {
        return exit_usage(&err);
    }
    options->edits = user_settings_gather(flags, &options->seeds, &err);
    if (flags->usage->most_operands == 0) {
        options->file_origins = json_incref(options->seeds.origins);
        seeds_clear(&options->seeds); /* those of crawl.yaml are no round's list */
        options->seeds = no_seeds;
    }
    int code = options->edits ? seeds_gather(&options->seeds, flags) : exit_usage(&err);
    if (code == EXIT_DONE &&
        !(plan_settings(options, flags, &err) && plan_folder(options, flags, &err))) {
        return exit_usage(&err);
    }
    return code == EXIT_DONE ? crawl_server_check(flags) : code;
}

void crawl_options_clear(struct crawl_options *options)
{
    seeds_clear(&options->seeds);
    json_decref(options->file_origins);
    json_decref(options->edits);
    free(options->warc);
    free(options->mirror);
    free(options->files);
    crawl_dir_clear(&options->dir);
}

/* Better to learn it now than after the crawl. */
static bool check_output_folder(const struct crawl_options *options, struct error *err)
{
    if (!options->output.path || strcmp(options->output.path, "-") == 0) {
        return true;
    }
    char *path = mem_strdup(options->output.path);
    int folder = folder_open(options->output.format->is_folder ? path : dirname(path), err);
    free(path);
    return folder >= 0 && close(folder) == 0;
}

static bool check_mirror_folder(const struct flags *flags, struct error *err)
{
    const char *path = flags_get(flags, "mirror");
    if (!path || !*path) {
        return true;
    }
    int folder = folder_open(path, err);
    return folder >= 0 && close(folder) == 0;
}

static bool note_seed_hosts(const struct crawl_options *options, struct error *err)
{
    struct buf lines = {0};
    json_t *missing = options->seeds.hosts ? json_copy(options->seeds.hosts) : json_object();
    crawl_dir_read(&options->dir, "seed-hosts", &lines);
    for (struct str rest = buf_str(&lines); rest.len;) {
        struct str host = str_cut(&rest, '\n');
        json_object_deln(missing, host.ptr, host.len);
    }
    const char *host;
    json_t *ignored;
    json_object_foreach (missing, host, ignored) {
        buf_printf(&lines, "%s\n", host);
    }
    bool ok = crawl_dir_write(&options->dir, "seed-hosts", str_of(buf_text(&lines)), err);
    json_decref(missing);
    buf_clear(&lines);
    return ok;
}

/* Sets `folder` to what the flag names or has last named, until the flag is given empty. */
static bool remember_folder(const struct crawl_dir *dir, const struct flags *flags,
                            const char *flag, char **folder, struct error *err)
{
    const char *given = flags_get(flags, flag);
    char *note = mem_printf("%s-folder", flag);
    struct buf path = {0};
    if (!given) {
        crawl_dir_read(dir, note, &path);
    } else if (*given) {
        char *here = *given == '/' ? NULL : getcwd(NULL, 0);
        buf_printf(&path, "%s%s%s", here ? here : "", here ? "/" : "", given);
        free(here);
    }
    *folder = path.len ? buf_take(&path) : NULL;
    bool ok = !given || crawl_dir_write(dir, note, str_of(*folder), err);
    buf_clear(&path);
    free(note);
    return ok;
}

static void mark_link_check(const struct crawl_options *options)
{
    char *path = mem_printf("%s/" LINK_CHECK_MARK, options->dir.path);
    if (options->checks_links) {
        mknod(path, S_IFREG | S_IRUSR | S_IWUSR, 0);
    } else {
        unlink(path);
    }
    free(path);
}

bool crawl_options_claim(struct crawl_options *options, const struct flags *flags,
                         struct error *err)
{
    if (!check_output_folder(options, err) || !check_mirror_folder(flags, err) ||
        !crawl_dir_claim(&options->dir, err)) {
        return false;
    }
    if (options->fresh) {
        crawl_dir_empty(&options->dir);
        mark_link_check(options);
    }
    bool ok = note_seed_hosts(options, err) &&
              remember_folder(&options->dir, flags, "warc", &options->warc, err) &&
              remember_folder(&options->dir, flags, "mirror", &options->mirror, err) &&
              remember_folder(&options->dir, flags, "files", &options->files, err);
    options->files = options->files ? options->files : mem_printf("%s/files", options->dir.path);
    return ok;
}
