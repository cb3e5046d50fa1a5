#include "common/export/link_verdict.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/refresh/refresh_state.h"

/* The statuses that are about who asks, rather than about the page. */
static const struct {
    int64_t status;
    const char *detail;
} REFUSALS[] = {
    {401, "it needs a login"},
    {402, "it needs a payment"},
    {403, "the server refuses this crawler, or needs a login"},
    {406, "the server does not accept this crawler's request"},
    {407, "the proxy needs a login"},
    {418, "the server turns robots away"},
    {429, "the server asks for fewer requests"},
    {451, "it is withheld here for legal reasons"},
};

/* The errors that are the crawl's own, whatever the link leads to. */
static const char *const OWN_ERRORS[] = {"robots",  "address", "cancelled",   "blocked", "proxy",
                                         "crashed", "evicted", "interrupted", "login"};

/* The errors of a page that has answered well. */
static const char *const CONTENT_ERRORS[] = {"missing_field", "sitemap", "render", "pdf"};

static bool is_among(struct str word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (str_is(word, words[i])) {
            return true;
        }
    }
    return false;
}

static struct link_verdict judge_status(const struct record *record, int64_t status)
{
    if (status < 400) {
        bool leads_on = record_get(record, RECORD_LOCATION).ptr != NULL;
        return !job_status_redirects(status) ? (struct link_verdict){LINK_GOOD, .status = status}
               : leads_on ? (struct link_verdict){LINK_REDIRECTED, .status = status}
                          : (struct link_verdict){LINK_BROKEN, status, STR_NONE,
                                                  STR("the redirect has no Location")};
    }
    const char *doubt = status >= 600 ? "no standard status; sites turn robots away with it" : NULL;
    for (size_t i = 0; i < COUNT_OF(REFUSALS); i++) {
        doubt = REFUSALS[i].status == status ? REFUSALS[i].detail : doubt;
    }
    if (status != 404 && status != 410 &&
        json_text_get(record_get(record, RECORD_LINK_NOTES), "challenge").ptr) {
        doubt = "the server answered with a challenge or a notice of maintenance";
    }
    return (struct link_verdict){doubt ? LINK_UNVERIFIED : LINK_BROKEN, status, STR_NONE,
                                 str_of(doubt)};
}

/* A row that fails keeps the status of its last good answer, so the detail has the latest. */
static int64_t failed_status(const struct record *record)
{
    struct str detail = record_get(record, RECORD_ERROR_DETAIL);
    const char *digits = detail.ptr ? strpbrk(detail.ptr, "0123456789") : NULL;
    int64_t status = digits ? strtol(digits, NULL, 10) : 0;
    return status >= 400 ? status : record_get_int(record, RECORD_STATUS);
}

static bool shows_no_server(struct str error, struct str detail)
{
    return str_is(error, "dns") || str_is(error, "connect") || str_is(error, "tls") ||
           (str_is(error, "timeout") && str_starts(detail, "connect_timeout"));
}

/* A link that was never sent has failed with its origin's probe. That condemns it only if there is
 * no server to ask, and even then not if the crawled site itself has gone down on the way. */
static struct link_verdict judge_failure(const struct record *record, struct str error)
{
    struct str detail = record_get(record, RECORD_ERROR_DETAIL);
    struct refresh_state state;
    refresh_state_read(&state, record);
    bool is_outage = state.flags & JOB_MISSED && !(state.flags & JOB_LEAF);
    refresh_state_clear(&state);
    bool was_sent = record_get_int(record, RECORD_ATTEMPTS) > 0;
    if (is_among(error, OWN_ERRORS, COUNT_OF(OWN_ERRORS))) {
        return (struct link_verdict){LINK_UNVERIFIED, 0, error, detail};
    }
    if (!was_sent && str_starts(detail, "robots.txt")) {
        return (struct link_verdict){LINK_UNVERIFIED, 0, STR("robots"), detail};
    }
    if (is_outage || (!was_sent && !shows_no_server(error, detail))) {
        return (struct link_verdict){LINK_UNVERIFIED, 0, STR("host_down"), detail};
    }
    return str_is(error, "http_status") ? judge_status(record, failed_status(record))
                                        : (struct link_verdict){LINK_BROKEN, 0, error, detail};
}

struct link_verdict link_verdict_of(const struct record *record)
{
    struct str error = record_get(record, RECORD_ERROR);
    return error.ptr && !is_among(error, CONTENT_ERRORS, COUNT_OF(CONTENT_ERRORS))
               ? judge_failure(record, error)
               : judge_status(record, record_get_int(record, RECORD_STATUS));
}

const char *link_verdict_name(enum link_health health)
{
    static const char *const NAMES[] = {[LINK_BROKEN] = "broken",
                                        [LINK_UNVERIFIED] = "unverified",
                                        [LINK_REDIRECTED] = "redirected",
                                        [LINK_GOOD] = "good",
                                        [LINK_UNCHECKED] = "unchecked"};
    return NAMES[health];
}

/* GitHub and GitLab number the lines of a file by script, as in #L10 and #L10-L20. */
static bool names_lines(struct str name)
{
    size_t len = 0;
    while (len < name.len && strchr("LC-0123456789", name.ptr[len])) {
        len++;
    }
    return len == name.len && len > 1 && name.ptr[0] == 'L' && ascii_is_digit(name.ptr[1]);
}

struct str link_verdict_anchor(struct str fragment)
{
    /* What follows ":~:" is for the browser, which searches the page for that text. */
    const char *directive = fragment.len ? memmem(fragment.ptr, fragment.len, ":~:", 3) : NULL;
    fragment.len = directive ? (size_t)(directive - fragment.ptr) : fragment.len;
    bool is_for_a_script = str_starts(fragment, "/") || str_starts(fragment, "!") ||
                           str_starts(fragment, "?") || str_find(fragment, '=') < fragment.len ||
                           names_lines(fragment);
    return is_for_a_script || str_is_nocase(fragment, "top") ? STR("") : fragment;
}
