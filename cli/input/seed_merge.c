#include "cli/input/seed_merge.h"

#include <xxhash.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/policy/render_mode.h"
#include "common/core/settings/setting_edits.h"
#include "common/io/log.h"

struct seed_note {
    uint64_t request; /* a digest of all that the seed asks for; 0 if it cannot be merged */
    size_t at;
    size_t next_at; /* of the next seed that is merged into the same job; 0 if none */
    bool is_merged, loses_login;
};

static bool is_tag(struct str key)
{
    return str_is(key, "id") || str_is(key, "meta");
}

static uint64_t request_digest(const struct job *job, bool loses_login)
{
    uint64_t digest = url_fingerprint(&job->url);
    for (struct str rest = str_of(job->given), key, value; json_text_member(&rest, &key, &value);) {
        if (!is_tag(key) && (!str_is(key, "url") || (job_has_login_in_url(job) && !loses_login))) {
            digest =
                XXH3_64bits_withSeed(key.ptr, (size_t)(value.ptr + value.len - key.ptr), digest);
        }
    }
    return digest | 1;
}

static bool take_login(struct seed_merge *merge, const struct job *job)
{
    char *text = job_login_in_url(job);
    char *key = settings_origin_key(&job->url, false);
    json_t *login = text ? json_string(text) : NULL;
    if (login) {
        merge->logins = merge->logins ? merge->logins : json_object();
        setting_edits_add_origin(merge->logins, &job->url, login);
    }
    bool is_taken = login && json_equal(json_object_get(merge->logins, key), login);
    if (login && !is_taken && !merge->has_warned) {
        merge->has_warned = true;
        log_warn("%s has seeds with different logins. Rounds refresh only the pages of the first; "
                 "give each login a crawl of its own",
                 key);
    }
    json_decref(login);
    free(key);
    free(text);
    return is_taken;
}

void seed_merge_note(struct seed_merge *merge, const struct job *job, size_t at, bool takes_login)
{
    const struct spec *spec = &job->spec;
    bool is_plain = job_is_get(job) && !spec->reply_to && !spec->host_count;
    bool loses_login = takes_login && is_plain && !spec->jar && job_has_login_in_url(job) &&
                       take_login(merge, job);
    bool may_merge =
        is_plain && !spec->force && !spec->also.ptr && (spec->id.ptr || spec->meta.ptr);
    if (loses_login || may_merge) {
        merge->notes = mem_grow(merge->notes, &merge->capacity, merge->count, sizeof *merge->notes);
        merge->notes[merge->count++] =
            (struct seed_note){.request = may_merge ? request_digest(job, loses_login) : 0,
                               .at = at,
                               .loses_login = loses_login};
    }
}

static int by_place(const void *a, const void *b)
{
    const struct seed_note *first = a;
    const struct seed_note *second = b;
    return (first->at > second->at) - (first->at < second->at);
}

static int by_request(const void *a, const void *b)
{
    const struct seed_note *first = a;
    const struct seed_note *second = b;
    int order = (first->request > second->request) - (first->request < second->request);
    return order ? order : by_place(a, b);
}

static struct str line_at(struct str lines, size_t at)
{
    struct str rest = str_skip(lines, at);
    return str_cut(&rest, '\n');
}

/* Where pages are rendered, rows with different routes are for different pages. */
static void tell_routes_apart(struct seed_merge *merge, struct str lines,
                              const struct settings *settings)
{
    for (struct seed_note *note = merge->notes; note < merge->notes + merge->count; note++) {
        struct str line = line_at(lines, note->at);
        if (note->request && str_find(line, '#') < line.len) {
            struct job job;
            job_init(&job);
            job_from_push(&job, line, "", 0, &(struct error){0});
            render_mode_keep_route(&job, line, settings);
            note->request = request_digest(&job, note->loses_login);
            job_clear(&job);
        }
    }
}

/* Chains the notes of each request. Returns whether any line has to change. */
static bool link_notes(struct seed_merge *merge)
{
    bool changes_any = false;
    qsort(merge->notes, merge->count, sizeof *merge->notes, by_request);
    for (size_t i = 0; i < merge->count; i++) {
        struct seed_note *note = &merge->notes[i];
        note->is_merged = i > 0 && note->request && note->request == note[-1].request;
        if (note->is_merged) {
            note[-1].next_at = note->at;
        }
        changes_any |= note->is_merged || note->loses_login;
    }
    qsort(merge->notes, merge->count, sizeof *merge->notes, by_place);
    return changes_any;
}

static void write_tags(struct str line, struct buf *out)
{
    buf_add_char(out, '{');
    for (struct str key, value; json_text_member(&line, &key, &value);) {
        if (is_tag(key)) {
            json_text_put_member(out, key, value);
        }
    }
    buf_add_char(out, '}');
}

/* Appends the member `also` to the object being written. A row that only repeats another is left
 * out. */
static void put_also(const struct seed_merge *merge, const struct seed_note *note, struct str lines,
                     struct buf *out)
{
    struct buf tags = {0};
    json_t *met = json_object();
    json_text_put(out, "also", STR("["));
    for (size_t i = 0; note; i++) {
        buf_truncate(&tags, 0);
        write_tags(line_at(lines, note->at), &tags);
        if (i > 0 && !json_object_getn(met, tags.ptr, tags.len)) {
            json_text_next(out);
            buf_add(out, buf_str(&tags));
        }
        json_object_setn_new(met, tags.ptr, tags.len, json_true());
        note = note->next_at ? bsearch(&(struct seed_note){.at = note->next_at}, merge->notes,
                                       merge->count, sizeof *merge->notes, by_place)
                             : NULL;
    }
    buf_add_char(out, ']');
    json_decref(met);
    buf_clear(&tags);
}

static void write_seed(const struct seed_merge *merge, const struct seed_note *note,
                       struct str lines, struct buf *out)
{
    struct str line = line_at(lines, note->at);
    json_t *changes = json_object();
    if (note->loses_login) {
        struct job job;
        job_init(&job);
        job_from_push(&job, line, "", 0, &(struct error){0});
        url_add_route(&job.url, str_of(job.spec.url));
        json_object_set_new(changes, "url", json_string(job.url.text.ptr));
        job_clear(&job);
    }
    spec_write_changed(line, changes, out);
    if (note->next_at) {
        buf_truncate(out, out->len - 1);
        put_also(merge, note, lines, out);
        buf_add_char(out, '}');
    }
    buf_add_char(out, '\n');
}

bool seed_merge_apply(struct seed_merge *merge, struct buf *lines, const struct settings *settings,
                      struct error *err)
{
    struct str given = buf_str(lines);
    tell_routes_apart(merge, given, settings);
    if (merge->count == 0 || !link_notes(merge)) {
        return true;
    }
    struct buf out = {0};
    size_t copied = 0;
    for (const struct seed_note *note = merge->notes; note < merge->notes + merge->count; note++) {
        buf_add(&out, str_skip(str_head(given, note->at), copied));
        size_t before = out.len;
        if (!note->is_merged) {
            write_seed(merge, note, given, &out);
        }
        if (out.len - before > SPEC_MAX_BYTES) {
            struct str url = json_text_get(str_skip(buf_str(&out), before), "url");
            error_set(err,
                      "the rows for %.*s have more than 1 MB together, which one job cannot carry",
                      STR_ARG(str_head(url, 200)));
            buf_clear(&out);
            return false;
        }
        copied = note->at + line_at(given, note->at).len + 1;
    }
    buf_add(&out, str_skip(given, copied));
    buf_clear(lines);
    *lines = out;
    return true;
}

void seed_merge_clear(struct seed_merge *merge)
{
    free(merge->notes);
    json_decref(merge->logins);
    *merge = (struct seed_merge){0};
}
