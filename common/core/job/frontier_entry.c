#include "common/core/job/frontier_entry.h"

#include <inttypes.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/job/identity.h"

void frontier_entry_write_origin(const struct url *url, struct str site, struct buf *out)
{
    buf_add_char(out, url->https ? 's' : 'h');
    if (url->port != (url->https ? 443 : 80)) {
        buf_add_int(out, url->port);
    }
    if (!str_equal(url_host(url), site)) {
        buf_add_char(out, '/');
        buf_add(out, url_host(url));
    }
}

static char kind_of(const struct job *job)
{
    if (job->flags & JOB_ANY_PROBE) {
        return job->flags & JOB_PROBE ? 'p' : 'w';
    }
    if (job->flags & JOB_CHECK) {
        return 'c';
    }
    return (job_is_idempotent(job) ? "jJ" : "uU")[job_skips_probe_wait(job)];
}

static void put_number(struct buf *out, const char *tag, int64_t value)
{
    if (value) {
        buf_add_text(out, tag);
        buf_add_int(out, value);
    }
}

static void put_url(struct buf *out, const char *tags, struct str href, const struct url *target)
{
    struct str own = url_href(target);
    size_t shared = 0;
    while (shared < own.len && shared < href.len && own.ptr[shared] == href.ptr[shared]) {
        shared++;
    }
    bool same_origin = shared > target->path_at;
    buf_add_char(out, ' ');
    buf_add_char(out, tags[!same_origin]);
    if (same_origin) {
        buf_add_int(out, (int64_t)(shared - target->path_at));
        buf_add_char(out, ':');
    }
    buf_add(out, str_skip(href, same_origin ? shared : 0));
}

static void put_extras(struct buf *out, const struct job *job)
{
    size_t start = out->len;
    const char *opening = identity_may_be_stored(job) ? " o {" : " {";
    buf_add_text(out, opening);
    if (job_uses_hosts(job)) {
        json_text_put_string(out, "url", url_href(&job->url));
    }
    job_write_extras(job, out);
    if (out->len == start + strlen(opening)) {
        buf_truncate(out, start);
    } else {
        buf_add_char(out, '}');
    }
}

void frontier_entry_write(const struct job *job, const struct url *target, struct str site,
                          struct buf *out)
{
    buf_add_char(out, kind_of(job));
    buf_add_char(out, '0');
    frontier_entry_write_origin(target, site, out);
    buf_add_char(out, ' ');
    buf_add(out, url_target(target));
    buf_add(out, url_route(target));
    if (job->spec.id.ptr) {
        buf_printf(out, " i%" PRIx64, spec_id_digest(job->spec.id));
    }
    if (!target->https && !identity_has_named(job, target)) {
        buf_add(out, STR(" x"));
    }
    /* A caller is waiting for its answer, or the job only checks a link that leads elsewhere. */
    if (job->spec.reply_to || job->flags & JOB_LEAF) {
        buf_add(out, STR(" w"));
    }
    put_number(out, " d", job->depth);
    put_number(out, " f", job->flags);
    put_number(out, " s", job->series);
    put_number(out, " l", job->look);
    if (job->kind) {
        buf_add(out, STR(" k"));
        buf_add_text(out, job->kind);
    }
    if (job->parent) {
        put_url(out, "pP", str_of(job->parent), target);
    }
    if (!str_is(job_usual_root(target), job->root)) {
        put_url(out, "rR", str_of(job->root), target);
    }
    put_extras(out, job);
}

static bool read_target(struct url *url, struct str site, struct str origin, struct str target)
{
    struct str scheme_and_port = str_cut(&origin, '/');
    struct buf href = {0};
    buf_add_text(&href, str_starts(scheme_and_port, "s") ? "https://" : "http://");
    buf_add(&href, origin.ptr ? origin : site);
    buf_add_char(&href, ':');
    buf_add(&href, str_skip(scheme_and_port, 1));
    buf_add(&href, target);
    bool ok = url_parse_stored(url, buf_str(&href));
    buf_clear(&href);
    return ok;
}

static void read_url(char **href, struct str field, const struct url *target)
{
    struct str rest = str_skip(field, 1);
    struct buf out = {0};
    if (field.ptr[0] == ascii_lower(field.ptr[0])) {
        size_t shared = (size_t)json_text_int(str_cut(&rest, ':'));
        buf_add(&out, str_head(url_href(target), target->path_at + shared));
    }
    buf_add(&out, rest);
    free(*href);
    *href = buf_take(&out);
}

static void read_field(struct job *job, struct str field, bool *is_unnamed)
{
    int64_t number = json_text_int(str_skip(field, 1));
    switch (field.len ? field.ptr[0] : 0) {
    case 'd':
        job->depth = number;
        break;
    case 'f':
        job->flags = number;
        break;
    case 'x':
        *is_unnamed = true;
        break;
    case 's':
        job->series = number;
        break;
    case 'l':
        job->look = number;
        break;
    case 'k':
        free(job->kind);
        job->kind = str_dup(str_skip(field, 1));
        break;
    case 'p':
    case 'P':
        read_url(&job->parent, field, &job->url);
        break;
    case 'r':
    case 'R':
        read_url(&job->root, field, &job->url);
        break;
    default:
        break;
    }
}

bool frontier_entry_read(struct job *job, struct str site, struct str entry)
{
    struct str rest = entry;
    struct str origin = str_skip(str_cut(&rest, ' '), 2);
    if (!read_target(&job->url, site, origin, str_cut(&rest, ' '))) {
        return false;
    }
    bool is_unnamed = false;
    while (rest.ptr && !str_starts(rest, "{")) {
        read_field(job, str_cut(&rest, ' '), &is_unnamed);
    }
    job->root = job->root ? job->root : str_dup(job_usual_root(&job->url));
    job->flags |= entry.ptr[0] == 'w' ? JOB_WITNESS : entry.ptr[0] == 'c' ? JOB_CHECK : 0;
    if (ascii_lower(entry.ptr[0]) == 'p') {
        job->flags |= JOB_PROBE | (is_unnamed ? JOB_UNNAMED_ROOT : 0);
    }
    return job_read(job, rest);
}
