#include "fetcher/cookies.h"

#include "common/core/http/cookie.h"
#include "common/core/job/identity.h"

enum {
    MOST_CHAIN_BYTES = 64 * 1024,
    FILLING_COOKIES = 100 /* well below the cap of lua/lib/politeness/jar.lua */
};

static bool list_has(const struct curl_slist *list, struct str line)
{
    while (list && !str_is(line, list->data)) {
        list = list->next;
    }
    return list != NULL;
}

/* A cookie with a new value is written over, not removed, so that it keeps its age in the jar. */
static bool is_replaced(const struct curl_slist *list, struct str line)
{
    struct cookie old;
    struct cookie other;
    if (!cookie_read(&old, line)) {
        return false;
    }
    while (list && !(cookie_read(&other, str_of(list->data)) && cookie_is_same(&old, &other))) {
        list = list->next;
    }
    return list != NULL;
}

static bool text_has(struct str lines, const char *line)
{
    while (lines.len) {
        if (str_is(str_cut(&lines, '\n'), line)) {
            return true;
        }
    }
    return false;
}

void cookies_keep_in_job(struct job *job, const struct request *request,
                         const struct result *result)
{
    if (!result->set_cookies || !request->keeps_cookies) {
        return;
    }
    struct buf lines = {0};
    for (const struct curl_slist *each = result->cookies; each; each = each->next) {
        if (lines.len + strlen(each->data) < MOST_CHAIN_BYTES) {
            buf_printf(&lines, "%s\n", each->data);
        }
    }
    free(job->cookies);
    job->cookies = lines.len ? buf_take(&lines) : NULL;
}

/* The jar needs to know which cookies were used last only when it is about to drop one. */
static void report_use(struct leaser *leaser, const char *jar, const struct request *request)
{
    struct str lines = str_of(request->cookies);
    size_t count = 0;
    for (struct str rest = lines; rest.len; count++) {
        str_cut(&rest, '\n');
    }
    struct cookie last = {0};
    while (count >= FILLING_COOKIES && lines.len) {
        struct cookie cookie;
        if (cookie_read(&cookie, str_cut(&lines, '\n')) &&
            cookie_covers_path(&cookie, url_path(&request->url)) &&
            !(str_equal(cookie.domain, last.domain) && str_equal(cookie.path, last.path))) {
            leaser_cookies_used(leaser, jar, cookie.domain, cookie.path);
            last = cookie;
        }
    }
}

static void report_changes(struct leaser *leaser, struct jar_change change, struct str before,
                           const struct curl_slist *after)
{
    change.removes = true;
    for (struct str rest = before; rest.len;) {
        change.line = str_cut(&rest, '\n');
        if (!list_has(after, change.line) && !is_replaced(after, change.line)) {
            leaser_cookie(leaser, &change);
        }
    }
    change.removes = false;
    for (; after; after = after->next) {
        change.line = str_of(after->data);
        if (!text_has(before, after->data)) {
            leaser_cookie(leaser, &change);
        }
    }
}

void cookies_keep(struct leaser *leaser, struct job *job, const struct request *request,
                  const struct result *result)
{
    enum identity_jar jar = identity_jar(job);
    if (jar != IDENTITY_CRAWL_JAR && jar != IDENTITY_NAMED_JAR) {
        cookies_keep_in_job(job, request, result);
        return;
    }
    struct jar_change change = {
        .jar = jar == IDENTITY_NAMED_JAR ? job->spec.jar : NULL,
        .is_login = job->flags & JOB_LOGIN || strcmp(spec_method(&job->spec), "POST") == 0,
    };
    report_use(leaser, change.jar, request);
    if (result->set_cookies && request->keeps_cookies) {
        report_changes(leaser, change, str_of(request->cookies), result->cookies);
    }
}
