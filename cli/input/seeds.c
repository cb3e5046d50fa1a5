#include "cli/input/seeds.h"

#include <xxhash.h>

#include "cli/input/seed_file.h"
#include "common/core/base/mem.h"
#include "common/core/settings/setting_edits.h"
#include "common/io/file.h"
#include "common/io/log.h"

enum {
    MOST_REPORTED = 20,
    MOST_FILE_BYTES = 1 << 30
};

const struct flag SEEDS_FLAGS[] = {
    {"input", 'i', "FILE", "seeds: a list, JSON Lines or CSV; - is stdin", false},
    {"encoding", 0, "NAME", "FILE's character set, as iconv names it (UTF-8)", false},
    {"skip-invalid", 0, NULL, "queue the good seeds even if some are bad", false},
    {0},
};

struct reading {
    struct seeds *seeds;
    const char *path;
};

static void report(struct seeds *seeds, const char *where, size_t line, const char *problem)
{
    if (seeds->invalid++ >= MOST_REPORTED) {
        return;
    }
    if (line) {
        log_error("%s, line %zu: %s", where, line, problem);
    } else {
        log_error("%s: %s", where, problem);
    }
}

static void note_key(json_t **set, struct str key)
{
    *set = *set ? *set : json_object();
    if (!json_object_getn(*set, key.ptr, key.len)) {
        json_object_setn_new(*set, key.ptr, key.len, json_true());
    }
}

static void note_targets(struct seeds *seeds, struct job *job)
{
    struct url target = {0};
    seeds->origins = seeds->origins ? seeds->origins : json_object();
    do {
        job_target(job, &target);
        note_key(&seeds->hosts, url_host(&target));
        setting_edits_add_origin(seeds->origins, &target, json_true());
    } while (++job->attempts < (int64_t)job->spec.host_count);
    url_clear(&target);
}

static void add(struct seeds *seeds, struct str text, const char *where, size_t line)
{
    struct job job;
    struct error err;
    job_init(&job);
    if (!job_from_push(&job, text, seeds->crawl_name, 0, &err)) {
        report(seeds, where, line, err.text);
        job_clear(&job);
        return;
    }
    if (seeds->count++ == 0) {
        seeds->first_host = str_dup(url_host(&job.url));
        seeds->first_has_path = url_path(&job.url).len > 1;
    }
    seeds->following += job.spec.follow == true;
    seeds->not_following += job.spec.follow == false;
    seed_merge_note(&seeds->merge, &job, seeds->lines.len,
                    seeds->takes == SEEDS_ALL_LOGINS ||
                        (seeds->takes == SEEDS_FOLLOWED_LOGINS && job.spec.follow != false));
    note_targets(seeds, &job);
    url_add_route(&job.url, text);
    buf_add(&seeds->lines, job.given ? str_of(job.given) : url_href(&job.url));
    buf_add_char(&seeds->lines, '\n');
    job_clear(&job);
}

void seeds_add(struct seeds *seeds, struct str text, const char *where)
{
    add(seeds, text, where, 0);
}

static void on_entry(void *context, const struct seed_entry *entry)
{
    const struct reading *reading = context;
    if (entry->problem) {
        report(reading->seeds, reading->path, entry->line, entry->problem);
    } else {
        add(reading->seeds, entry->job, reading->path, entry->line);
    }
}

static bool read_file(struct seeds *seeds, const char *path, const char *encoding,
                      struct error *err)
{
    struct buf bytes = {0};
    struct reading reading = {seeds, file_name(path)};
    bool ok = file_read_unpacked(path, MOST_FILE_BYTES, &bytes, err) &&
              (seed_file_read(buf_str(&bytes), encoding, on_entry, &reading, err) ||
               error_wrap(err, "%s", reading.path));
    buf_clear(&bytes);
    return ok;
}

int seeds_gather(struct seeds *seeds, const struct flags *flags)
{
    const json_t *paths = flags_all(flags, "input");
    const char *encoding = flags_get(flags, "encoding");
    struct error err;
    for (size_t i = 0; i < flags->operand_count; i++) {
        seeds_add(seeds, str_of(flags->operands[i]), "seed");
    }
    for (size_t i = 0; i < json_array_size(paths); i++) {
        if (!read_file(seeds, json_string_value(json_array_get(paths, i)), encoding, &err)) {
            return exit_usage(&err);
        }
    }
    if (seeds->invalid && !flags_get(flags, "skip-invalid")) {
        if (seeds->count) {
            log_error("nothing was queued; mend the %zu bad of %zu seeds, or add --skip-invalid",
                      seeds->invalid, seeds->invalid + seeds->count);
        }
        return EXIT_USAGE;
    }
    if (seeds->invalid) {
        log_warn("skipped the %zu bad of %zu seeds", seeds->invalid, seeds->invalid + seeds->count);
    }
    seeds->digest = XXH3_64bits(seeds->lines.ptr, seeds->lines.len);
    return paths && !seeds->count ? exit_usage(&(struct error){"the input holds no seeds"})
                                  : EXIT_DONE;
}

int seeds_merge(struct seeds *seeds, const struct settings *settings)
{
    struct error err;
    return seed_merge_apply(&seeds->merge, &seeds->lines, settings, &err) ? EXIT_DONE
                                                                          : exit_usage(&err);
}

void seeds_add_logins(const struct seeds *seeds, json_t *edits)
{
    const char *origin;
    json_t *login;
    json_object_foreach (seeds->merge.logins, origin, login) {
        json_t *edit = json_pack("{s{s[O]}}", origin, "basic-auth", login);
        setting_edits_override(edits, edit);
        json_decref(edit);
    }
}

void seeds_clear(struct seeds *seeds)
{
    seed_merge_clear(&seeds->merge);
    buf_clear(&seeds->lines);
    free(seeds->first_host);
    json_decref(seeds->hosts);
    json_decref(seeds->origins);
    *seeds = (struct seeds){0};
}
