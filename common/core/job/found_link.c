#include "common/core/job/found_link.h"

#include "common/core/base/json_text.h"
#include "common/core/job/identity.h"

static void add_text(struct buf *list, struct str text)
{
    buf_add_char(list, ',');
    if (text.len) {
        json_text_string(list, text);
    } else {
        buf_add(list, STR("null"));
    }
}

static void add_other_members(struct buf *list, const struct job *job)
{
    bool has_own_root = !str_is(job_usual_root(&job->url), job->root);
    struct buf json = {0};
    if (has_own_root || job->flags || job->series || job->after || job->given || job->chain ||
        job->kind) {
        buf_add_char(&json, '{');
        json_text_put_string(&json, "root", has_own_root ? str_of(job->root) : STR_NONE);
        json_text_put_int(&json, "flags", job->flags);
        json_text_put_int(&json, "series", job->series);
        json_text_put_string(&json, "kind", str_of(job->kind));
        job_write_extras(job, &json);
        buf_add_char(&json, '}');
    }
    /* PostgreSQL cannot take apart JSON that has an escaped NUL, as a job's `meta` may. */
    if (json.len && !job->given) {
        buf_add_char(list, ',');
        buf_add(list, buf_str(&json));
    } else {
        add_text(list, buf_str(&json));
    }
    buf_clear(&json);
}

void found_link_add(struct buf *list, const struct job *job, struct str reason)
{
    if (!identity_may_be_stored(job)) {
        return;
    }
    buf_add_text(list, list->len ? ",[" : "[");
    json_text_string(list, url_href(&job->url));
    buf_add_char(list, ',');
    buf_add_int(list, identity_row(job));
    add_text(list, reason);
    buf_add_char(list, ',');
    buf_add_int(list, job->depth);
    add_text(list, str_of(job->parent));
    add_other_members(list, job);
    buf_add_char(list, ']');
}

bool found_link_read(struct job *job, const struct found_link *link)
{
    if (!url_parse_stored(&job->url, link->url)) {
        return false;
    }
    job->root = str_dup(job_usual_root(&job->url));
    job->parent = str_dup(link->parent);
    job->depth = link->depth;
    return job_read(job, link->job);
}
