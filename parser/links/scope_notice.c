#include "parser/links/scope_notice.h"

#include "common/core/url/domain.h"

enum {
    LONGEST_URL_BYTES = 300
};

/* The query is left out, since it may hold a key or a ticket. */
static struct str shown(const struct url *url)
{
    return str_head(str_head(url_href(url), url->path_end), LONGEST_URL_BYTES);
}

static void begin_line(struct buf *lines, const struct job *job, const struct url *target)
{
    struct url seed = {0};
    job_first_url(job, &seed);
    buf_printf(lines, "the seed %.*s redirects to %.*s", STR_ARG(shown(&seed)),
               STR_ARG(shown(target)));
    url_clear(&seed);
}

void scope_notice_moved(struct stage_batch *batch, const struct job *hop)
{
    struct buf *lines = &batch->notices[STAGE_SCOPE_MOVED];
    struct str host = url_host(&hop->url);
    struct str place = batch->settings->scope == SCOPE_PREFIX   ? str_of(hop->root)
                       : batch->settings->scope == SCOPE_DOMAIN ? domain_registered(host)
                                                                : host;
    begin_line(lines, hop, &hop->url);
    buf_printf(lines, ", so its scope moves to %.*s", STR_ARG(str_head(place, LONGEST_URL_BYTES)));
    buf_add_char(lines, '\0');
}

void scope_notice_left(struct stage_batch *batch, const struct job *job, const struct url *end)
{
    struct buf *lines = &batch->notices[STAGE_SCOPE_LEFT];
    begin_line(lines, job, end);
    buf_printf(lines,
               ", outside the prefix %.*s, so nothing more is crawled from it. If the pages have "
               "moved, give their new folder as the seed; if they need a login, set login or "
               "cookies-file; for the whole host, start again with scope host",
               STR_ARG(str_head(str_of(job->root), LONGEST_URL_BYTES)));
    buf_add_char(lines, '\0');
}
