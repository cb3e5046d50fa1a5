#include "fetcher/files/saving.h"

#include "common/core/http/body.h"
#include "common/core/http/header.h"
#include "common/core/http/inflater.h"
#include "common/core/policy/scope.h"

static bool descends_from_download(const struct job *job, const struct settings *settings)
{
    struct url first = {0};
    job_first_url(job, &first);
    bool does = scope_downloads(settings, &first);
    url_clear(&first);
    return does;
}

enum saving saving_of(const struct job *job, const struct settings *settings)
{
    if (job->flags & (JOB_ANY_PROBE | JOB_CHECK | JOB_LOGIN | JOB_RESOURCE) ||
        settings->check_links || strcmp(job_method(job), "HEAD") == 0) {
        return SAVING_NEVER;
    }
    if (scope_downloads(settings, &job->url)) {
        return SAVING_ALWAYS;
    }
    if (job->chain && settings->download && descends_from_download(job, settings)) {
        return SAVING_NO_PAGE;
    }
    /* A caller that waits for a reply expects the body in it. */
    if (job->spec.reply_to) {
        return SAVING_NEVER;
    }
    bool keeps_text = settings->keep & (RECORD_BIT(RECORD_TEXT) | RECORD_BIT(RECORD_MARKDOWN));
    return settings->assets                  ? SAVING_LARGE
           : keeps_text                      ? SAVING_LARGE_PDF
           : settings->download && job->look ? SAVING_AS_BEFORE
                                             : SAVING_NEVER;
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
