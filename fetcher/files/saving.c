#include "fetcher/files/saving.h"

#include "common/core/http/body.h"
#include "common/core/http/header.h"
#include "common/core/http/inflater.h"
#include "common/core/job/identity.h"
#include "common/core/policy/scope.h"
#include "common/core/url/url_file.h"

enum {
    PUSH_ID_SHIFT = 2 /* leaves room to add the number of a hop */
};

enum saving saving_of(const struct job *job, const struct settings *settings)
{
    if (job->flags & (JOB_ANY_PROBE | JOB_CHECK | JOB_LOGIN | JOB_RESOURCE) ||
        settings->check_links || strcmp(job_method(job), "HEAD") == 0) {
        return SAVING_NEVER;
    }
    if (scope_downloads(settings, &job->url)) {
        return SAVING_ALWAYS;
    }
    if (job->flags & JOB_DOWNLOAD) {
        return SAVING_NO_PAGE;
    }
    /* A caller that waits for a reply expects the body in it. */
    if (job->spec.reply_to) {
        return SAVING_NEVER;
    }
    bool keeps_text = settings->keep & (RECORD_BIT(RECORD_TEXT) | RECORD_BIT(RECORD_MARKDOWN));
    return settings->assets ? SAVING_LARGE : keeps_text ? SAVING_LARGE_PDF : SAVING_NEVER;
}

/* A target that matches by itself and has no query is a file in its own right. The id must be the
 * same in every round, as the hops' rows are known by it. */
void saving_note_redirect(struct job *job, struct str location, const struct settings *settings)
{
    struct url target = {0};
    if (url_parse(&target, location, &job->url) &&
        (url_query(&target).ptr || !scope_downloads(settings, &target))) {
        if (!job_owns_hops(job) && !identity_row(job)) {
            job->push_id = (int64_t)(url_fingerprint(&job->url) >> PUSH_ID_SHIFT);
        }
        job->flags |= JOB_DOWNLOAD;
    }
    url_clear(&target);
}

/* The file has the name of the URL that was linked. */
char *saving_name(const struct job *job)
{
    if (!(job->flags & JOB_DOWNLOAD)) {
        return url_file_name(&job->url, identity_row(job));
    }
    struct url url = {0};
    struct job first = *job;
    job_first_url(job, &url);
    first.chain = NULL;
    first.flags &= ~(JOB_BECAME_GET | JOB_CROSS_ORIGIN);
    char *name = url_file_name(&url, identity_row(&first));
    url_clear(&url);
    return name;
}

bool saving_takes(enum saving saving, const struct capture *capture, bool is_large)
{
    if (saving == SAVING_ALWAYS || (saving < SAVING_NO_PAGE && !is_large)) {
        return saving == SAVING_ALWAYS;
    }
    struct body body = {0};
    body_open(&body, capture, MEDIA_SNIFF_BYTES);
    bool takes =
        saving == SAVING_LARGE_PDF ? str_starts(body.bytes, "%PDF-") : body.kind != MEDIA_HTML;
    body_clear(&body);
    return takes;
}

/* Servers label an archive as gzip-encoded, and whoever asks for it wants the archive. */
enum saving_coding saving_coding_of(const struct url *url, struct str head, struct str start)
{
    struct str coding = header_find(head, "Content-Encoding");
    if (str_is_nocase(coding, "gzip") || str_is_nocase(coding, "x-gzip")) {
        bool is_archive = str_ends(url_path(url), ".gz") || str_ends(url_path(url), ".tgz");
        bool is_packed = start.len == 1 ? start.ptr[0] == '\x1F' : inflater_is_gzip(start);
        return is_packed && !is_archive ? SAVING_UNPACKED : SAVING_AS_SENT;
    }
    bool is_coded = str_contains_nocase(coding, "gzip") || str_contains_nocase(coding, "deflate") ||
                    str_contains_nocase(coding, "br") || str_contains_nocase(coding, "zstd");
    return is_coded && start.len ? SAVING_UNREADABLE : SAVING_AS_SENT;
}
