#include "common/core/refresh/refresh_state.h"

#include <xxhash.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/http/header.h"
#include "common/core/job/identity.h"
#include "common/core/refresh/item.h"
#include "common/core/refresh/look.h"

enum {
    LONGEST_VALIDATOR = 256,
    LASTING_FLAGS = JOB_FOLLOW | JOB_LEAF | JOB_SITEMAP | JOB_LOGIN | JOB_MISSED | JOB_ONLY_PAGES |
                    JOB_SIDE_PAGE | JOB_RENDER
};

#define AT(field) offsetof(struct refresh_state, field)

/* A stored format: rows and the jobs between stages have these keys. */
static const struct {
    const char *key;
    size_t offset;
    bool is_text;
} MEMBERS[] = {
    {"root", AT(root), true},
    {"also", AT(also), true},
    {"flags", AT(flags), false},
    {"series", AT(series), false},
    {"token", AT(push_id), false},
    {"follow", AT(follow), false},
    {"priority", AT(priority), false},
    {"delay", AT(crawl_delay_ms), false},
    {"ip", AT(address), true},
    {"etag", AT(etag), true},
    {"modified", AT(modified), true},
    {"recipe", AT(settings_digest), false},
    {"sum", AT(content_digest), false},
    {"body", AT(body_digest), false},
    {"was", AT(earlier_digest), false},
    {"was_at", AT(earlier_changed_at), true},
    {"visited", AT(visited_digest), false},
    {"visited_at", AT(visited_changed_at), true},
    {"visited_values", AT(visited_values), true},
    {"again", AT(repeatable), false},
    {"reparsed", AT(failed_on_reparse), false},
    {"whole", AT(is_whole), false},
    {"cut", AT(cut_by), false},
    {"after", AT(after), false},
    {"good", AT(good_ms), false},
    {"keys", AT(item_keys), true}, /* common/store/filter.c looks for this one */
    {"unreadable", AT(unreadable), true},
    {"level", AT(level), false},
    {"lost", AT(has_lost_items), false},
};

void refresh_state_read(struct refresh_state *refresh_state, const struct record *record)
{
    *refresh_state = (struct refresh_state){0};
    struct str rest = record_get(record, RECORD_REFRESH_STATE);
    for (struct str key, value; json_text_member(&rest, &key, &value);) {
        for (size_t i = 0; i < COUNT_OF(MEMBERS); i++) {
            void *field = (char *)refresh_state + MEMBERS[i].offset;
            if (key.ptr[0] != MEMBERS[i].key[0] || !str_is(key, MEMBERS[i].key)) {
                continue;
            }
            if (MEMBERS[i].is_text) {
                free(*(char **)field);
                *(char **)field = json_text_dup(value);
            } else {
                *(int64_t *)field = json_text_int(value);
            }
        }
    }
}

void refresh_state_write(const struct refresh_state *refresh_state, struct record *record)
{
    struct buf json = {0};
    buf_add_char(&json, '{');
    for (size_t i = 0; i < COUNT_OF(MEMBERS); i++) {
        const void *field = (const char *)refresh_state + MEMBERS[i].offset;
        if (MEMBERS[i].is_text) {
            json_text_put_string(&json, MEMBERS[i].key, str_of(*(char *const *)field));
        } else if (*(const int64_t *)field) {
            json_text_put_int(&json, MEMBERS[i].key, *(const int64_t *)field);
        }
    }
    buf_add_char(&json, '}');
    record_set(record, RECORD_REFRESH_STATE, buf_str(&json));
    buf_clear(&json);
}

void refresh_state_clear(struct refresh_state *refresh_state)
{
    free(refresh_state->root);
    free(refresh_state->also);
    free(refresh_state->address);
    free(refresh_state->etag);
    free(refresh_state->modified);
    free(refresh_state->earlier_changed_at);
    free(refresh_state->visited_changed_at);
    free(refresh_state->visited_values);
    free(refresh_state->item_keys);
    free(refresh_state->unreadable);
    *refresh_state = (struct refresh_state){0};
}

bool refresh_state_has_keys(const struct record *record)
{
    struct str state = record_get(record, RECORD_REFRESH_STATE);
    return state.ptr && strstr(state.ptr, "\"keys\":");
}

enum stage_job_cut refresh_state_cut_by(const struct record *record)
{
    struct refresh_state state;
    if (!str_is(record_get(record, RECORD_TRUNCATED), "true")) {
        return CUT_BY_NOTHING;
    }
    refresh_state_read(&state, record);
    enum stage_job_cut cut_by = (enum stage_job_cut)state.cut_by;
    refresh_state_clear(&state);
    return cut_by;
}

void refresh_state_take_values(struct refresh_state *refresh_state,
                               const struct refresh_state *from)
{
    free(refresh_state->item_keys);
    free(refresh_state->unreadable);
    refresh_state->item_keys = mem_strdup(from->item_keys);
    refresh_state->unreadable = mem_strdup(from->unreadable);
    refresh_state->level = from->level;
}

static int64_t digest(struct str bytes, int64_t seed)
{
    return (int64_t)(XXH3_64bits_withSeed(bytes.ptr, bytes.len, (uint64_t)seed) >> 1 | 1);
}

/* A page is judged by its fields and text if it has any, since those leave out the adverts and
 * tokens that differ on every visit. Items with a key are judged by themselves. */
static int64_t content_digest_of(const struct record *record, struct str keys, int64_t body_digest)
{
    static const enum record_key JUDGED[] = {RECORD_FIELDS, RECORD_ITEMS, RECORD_TEXT,
                                             RECORD_MARKDOWN};
    int64_t status = record_get_int(record, RECORD_STATUS);
    if (status / 100 != 2) {
        return digest(record_get(record, RECORD_LOCATION), status == 410 ? 404 : status);
    }
    struct buf scratch = {0};
    int64_t sum = keys.ptr != NULL;
    for (size_t i = 0; i < COUNT_OF(JUDGED); i++) {
        struct str value = JUDGED[i] == RECORD_ITEMS ? item_unkeyed(record, keys, &scratch)
                                                     : record_get(record, JUDGED[i]);
        sum = value.ptr ? digest(value, sum) : sum;
    }
    buf_clear(&scratch);
    return sum ? sum : body_digest;
}

static char *validator(struct str head, const char *name)
{
    struct str value = header_find(head, name);
    struct error ignored;
    bool is_usable = value.len && value.len <= LONGEST_VALIDATOR && text_is_utf8(value) &&
                     header_check(str_of(name), value, &ignored);
    return is_usable ? str_dup(value) : NULL;
}

/* A redirect's hop with a row of its own is not fetched directly; it is reached again through the
 * job that led to it. */
bool refresh_state_repeats(const struct job *job)
{
    const struct spec *spec = &job->spec;
    return strcmp(spec_method(spec), "GET") == 0 && identity_is_crawl(job) && !spec->host_count &&
           !(job->flags & JOB_LOGIN) && !(job->chain && identity_row(job));
}

void refresh_state_note(struct stage_job *stage_job, const struct settings *settings,
                        struct str head, struct str body)
{
    const struct job *job = &stage_job->job;
    struct record *record = &stage_job->record;
    bool is_top = str_is(job_usual_root(&job->url), job->root);
    struct refresh_state refresh_state = {
        .repeatable = refresh_state_repeats(job),
        .root = is_top ? NULL : mem_strdup(job->root),
        .also = str_dup(job->spec.also),
        .flags = (job->flags & LASTING_FLAGS) | identity_lasting_flags(job),
        .series = job->series,
        .push_id = job_owns_hops(job) ? job->push_id : 0,
        .follow = job->flags & JOB_LIST_ROUND ? 0 : job->spec.follow + 1,
        .priority = job->spec.priority,
        .crawl_delay_ms = stage_job->crawl_delay_ms,
        .address = str_dup(str_of(stage_job->address)),
        .after = job->after,
        .unreadable = str_dup(stage_job->values.unreadable),
        .level = stage_job->values.level,
        .has_lost_items = stage_job->values.has_lost_items,
        .cut_by = stage_job->values.cut_by,
    };
    if (stage_job->values.keys.ptr && job_is_get(job) && !(job->flags & JOB_LOGIN) &&
        !identity_is_private(job)) {
        refresh_state.item_keys = str_dup(stage_job->values.keys);
    }
    if (str_is(record_get(record, RECORD_OUTCOME), "fetched")) {
        refresh_state.etag = validator(head, "ETag");
        refresh_state.modified = validator(head, "Last-Modified");
        refresh_state.settings_digest = settings->settings_digest;
        int64_t known = record_get_int(record, RECORD_BODY_DIGEST); /* which is made likewise */
        int64_t body_digest = known ? known : digest(body, 0);
        refresh_state.content_digest =
            content_digest_of(record, str_of(refresh_state.item_keys), body_digest);
        refresh_state.body_digest = body_digest == refresh_state.content_digest ? 0 : body_digest;
        refresh_state.flags |= stage_job->is_sitemap ? JOB_SITEMAP : 0;
        refresh_state.flags |=
            record_get(record, RECORD_FIELDS).ptr || record_get(record, RECORD_ITEMS).ptr
                ? JOB_HAD_FIELDS
                : 0;
    }
    refresh_state_write(&refresh_state, record);
    refresh_state_clear(&refresh_state);
}

static void write_job(const struct record *record, const struct refresh_state *refresh_state,
                      struct buf *json)
{
    struct str url = record_get(record, RECORD_URL);
    struct str id = record_get(record, RECORD_ID);
    struct str meta = record_get(record, RECORD_META);
    buf_add_char(json, '{');
    json_text_put_string(json, "url", url);
    json_text_put_string(json, "parent", record_get(record, RECORD_PARENT));
    json_text_put_string(json, "root", str_of(refresh_state->root ? refresh_state->root : ""));
    json_text_put_int(json, "depth", record_get_int(record, RECORD_DEPTH));
    json_text_put_int(json, "flags", refresh_state->flags & ~JOB_MISSED);
    json_text_put_int(json, "series", refresh_state->series);
    json_text_put_int(json, "after", refresh_state->after);
    if (id.ptr || meta.ptr || refresh_state->also || refresh_state->follow ||
        refresh_state->priority) {
        json_text_put(json, "given", STR("{"));
        json_text_put_string(json, "url", url);
        json_text_put(json, "id", id);
        json_text_put(json, "meta", meta);
        json_text_put(json, "also", str_of(refresh_state->also));
        json_text_put(json, "follow",
                      !refresh_state->follow      ? STR_NONE
                      : refresh_state->follow > 1 ? STR("true")
                                                  : STR("false"));
        if (refresh_state->priority) {
            json_text_put_int(json, "priority", refresh_state->priority);
        }
        buf_add_char(json, '}');
    }
    buf_add_char(json, '}');
}

bool refresh_state_make_job(struct job *job, const struct record *record,
                            const struct refresh_state *refresh_state)
{
    struct buf json = {0};
    if (!refresh_state->repeatable) {
        return false;
    }
    write_job(record, refresh_state, &json);
    bool ok = job_read(job, buf_str(&json));
    if (ok && !refresh_state->root) {
        free(job->root);
        job->root = str_dup(job_usual_root(&job->url));
    }
    buf_clear(&json);
    return ok;
}

void refresh_state_inform_job(struct job *job, const struct record *record,
                              const struct refresh_state *refresh_state,
                              const struct settings *settings)
{
    if (!record->row && !identity_is_crawl(job)) {
        return; /* the shared row describes another answer than this job will get */
    }
    job->push_id = refresh_state->push_id ? refresh_state->push_id : job->push_id;
    if (record_get_int(record, RECORD_STATUS) / 100 != 2) {
        return;
    }
    job->flags |= refresh_state->flags & JOB_HAD_FIELDS;
    job->flags |= record_get(record, RECORD_RENDERED).ptr ? JOB_WAS_RENDERED : 0;
    job->flags |= record_get(record, RECORD_TEXT_DIGEST).ptr ? JOB_HAD_TEXT_DIGEST : 0;
    if (refresh_state->content_digest) {
        bool is_read_alike = refresh_state->settings_digest == settings->settings_digest;
        int64_t level = refresh_state->level                    ? refresh_state->level
                        : refresh_state->flags & JOB_HAD_FIELDS ? LOOK_VALUES
                                                                : LOOK_PLAIN;
        job->look = is_read_alike ? look_of(record, refresh_state->content_digest, level)
                                  : look_of(record, 0, LOOK_PLAIN);
    }
    /* A sitemap's dates are read only when it is parsed, and a 304 says nothing of a cut part. */
    bool must_parse = refresh_state->settings_digest != settings->settings_digest ||
                      str_is(record_get(record, RECORD_TRUNCATED), "true") ||
                      (refresh_state->flags & JOB_SITEMAP && settings->revisit == REVISIT_ADAPTIVE);
    if (!must_parse && job_is_get(job)) {
        job->etag = mem_strdup(refresh_state->etag);
        job->modified = mem_strdup(refresh_state->modified);
    }
}
