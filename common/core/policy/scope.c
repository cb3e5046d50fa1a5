#include "common/core/policy/scope.h"

#include "common/core/base/mem.h"
#include "common/core/job/login.h"
#include "common/core/url/domain.h"

enum {
    DEPTH_PER_SERIES = 20,
    PARTS_OF_MONTH = 2,
    PARTS_OF_DAY = 3,
};

struct str scope_host(const struct url *url)
{
    struct str host = url_host(url);
    return str_skip(host, str_starts(host, "www.") ? 4 : 0);
}

bool scope_same_host(const struct url *a, const struct url *b)
{
    return str_equal(scope_host(a), scope_host(b));
}

bool scope_contains(const struct settings *settings, const struct url *root, const struct url *url)
{
    if (settings->scope == SCOPE_ANY) {
        return true;
    }
    if (settings->scope == SCOPE_DOMAIN) {
        return str_equal(domain_registered(url_host(root)), domain_registered(url_host(url)));
    }
    struct str folder = url_path(root);
    return scope_same_host(root, url) && (settings->scope == SCOPE_HOST ||
                                          str_equal(str_head(url_path(url), folder.len), folder));
}

bool scope_excludes(const struct settings *settings, const struct url *url)
{
    return settings_patterns_match(&settings->excluded, url_href(url));
}

bool scope_downloads(const struct settings *settings, const struct url *url)
{
    return settings_patterns_match(&settings->downloaded, url_href(url));
}

bool scope_logs_out(const struct settings *settings, const struct url *url)
{
    return (settings->login || settings->cookies_file) && login_is_ended_by(url);
}

static int by_bytes(const void *left, const void *right)
{
    const struct str *a = left;
    const struct str *b = right;
    return a->len == b->len ? memcmp(a->ptr, b->ptr, a->len) : a->len < b->len ? -1 : 1;
}

static bool repeats_a_segment(struct str path, size_t most)
{
    size_t count = 0;
    for (size_t i = 0; i < path.len; i++) {
        count += path.ptr[i] == '/';
    }
    if (count <= most) {
        return false;
    }
    struct str *segments = mem_resize(NULL, count, sizeof *segments);
    struct str rest = str_skip(path, 1);
    for (size_t i = 0; i < count; i++) {
        segments[i] = str_cut(&rest, '/');
    }
    qsort(segments, count, sizeof *segments, by_bytes);
    bool repeats = false;
    for (size_t i = most; i < count && !repeats; i++) {
        repeats = str_equal(segments[i], segments[i - most]);
    }
    free(segments);
    return repeats;
}

static const char *filter_url(const struct settings *settings, const struct url *url,
                              const struct settings_patterns *included)
{
    if (scope_excludes(settings, url)) {
        return "exclude";
    }
    if (scope_logs_out(settings, url)) {
        return "logout";
    }
    if (included->count && !settings_patterns_match(included, url_href(url))) {
        return "include";
    }
    if ((int64_t)url_href(url).len > settings->max_url_length) {
        return "url_length";
    }
    return repeats_a_segment(url_path(url), (size_t)settings->max_segment_repeats) ? "repeats"
                                                                                   : NULL;
}

const char *scope_filter(const struct settings *settings, const struct url *url)
{
    return filter_url(settings, url, &settings->included);
}

const char *scope_filter_asset(const struct settings *settings, const struct url *url)
{
    return filter_url(settings, url, &(struct settings_patterns){0});
}

bool scope_wants_asset(const struct settings *settings, const struct url *url)
{
    return settings->assets || scope_downloads(settings, url);
}

bool scope_is_cap(struct str verdict)
{
    return str_is(verdict, "url_length") || str_is(verdict, "repeats") || str_is(verdict, "series");
}

/* Takes one character, or a whole number, for which it returns '0'. */
static char take_shape(struct str *rest)
{
    size_t len = str_starts(*rest, "-") && rest->len > 1 && ascii_is_digit(rest->ptr[1]);
    char shape = rest->ptr[len];
    if (!ascii_is_digit(shape)) {
        *rest = str_skip(*rest, 1);
        return shape;
    }
    while (len < rest->len && ascii_is_digit(rest->ptr[len])) {
        len++;
    }
    *rest = str_skip(*rest, len);
    return '0';
}

/* How many numbers the URL has, if they are a year and others no larger than a day; else 0. */
static int count_date_parts(const struct url *url)
{
    int years = 0;
    int parts = 0;
    for (struct str rest = url_target(url); rest.len;) {
        size_t digits = 0;
        int64_t value = 0;
        while (digits < rest.len && ascii_is_digit(rest.ptr[digits])) {
            digits++;
        }
        if (digits && digits != 4 && (!str_to_int(str_head(rest, digits), &value) || value > 31)) {
            return 0;
        }
        years += digits == 4;
        parts += digits > 0;
        rest = str_skip(rest, digits ? digits : 1);
    }
    return years == 1 ? parts : 0;
}

static bool are_month_and_day(const struct url *a, const struct url *b)
{
    int parts = count_date_parts(a);
    return (parts == PARTS_OF_MONTH && count_date_parts(b) == PARTS_OF_DAY) ||
           (parts == PARTS_OF_DAY && count_date_parts(b) == PARTS_OF_MONTH);
}

enum likeness {
    UNLIKE,
    SAME_SERIES,
    OTHER_ID
};

static enum likeness compare_shapes(const struct url *a, const struct url *b)
{
    struct str left = str_skip(url_href(a), a->path_at); /* with any route */
    struct str right = str_skip(url_href(b), b->path_at);
    bool ids_differ = false;
    while (left.len && right.len) {
        struct str before = {a->text.ptr, (size_t)(left.ptr - a->text.ptr)};
        struct str was_left = left;
        struct str was_right = right;
        if (take_shape(&left) != take_shape(&right)) {
            return UNLIKE;
        }
        ids_differ |= str_is_nocase(str_skip(before, before.len - 3), "id=") &&
                      !str_equal(str_head(was_left, was_left.len - left.len),
                                 str_head(was_right, was_right.len - right.len));
    }
    return left.len || right.len ? UNLIKE : ids_differ ? OTHER_ID : SAME_SERIES;
}

static enum likeness likeness(const struct url *a, const struct url *b)
{
    enum likeness kind = compare_shapes(a, b);
    return kind == UNLIKE && are_month_and_day(a, b) ? SAME_SERIES : kind;
}

bool scope_same_series(const struct url *a, const struct url *b)
{
    return likeness(a, b) == SAME_SERIES;
}

int64_t scope_advance_series(const struct job *job, const struct url *link, bool has_other_links)
{
    return job->series + (!has_other_links && likeness(&job->url, link) == SAME_SERIES);
}

bool scope_ends_series(const struct settings *settings, const struct url *parent,
                       const struct job *link)
{
    bool is_too_deep = (link->depth - 1) / DEPTH_PER_SERIES >= settings->max_series;
    if (!is_too_deep && link->series < settings->max_series) {
        return false;
    }
    enum likeness kind = likeness(parent, &link->url);
    return kind == SAME_SERIES || (is_too_deep && kind != OTHER_ID);
}

static const char *judge_link(const struct settings *settings, const struct job *link,
                              const struct url *parent, const struct url *root)
{
    bool is_sitemap = link->flags & JOB_SITEMAP;
    if (settings->check_links ||
        (link->flags & JOB_LEAF && scope_wants_asset(settings, &link->url))) {
        return scope_filter_asset(settings, &link->url);
    }
    const char *filter = scope_filter(settings, &link->url);
    if (!is_sitemap && !scope_contains(settings, root, &link->url)) {
        return "scope";
    }
    if (settings->max_depth != SETTING_NONE && link->depth + is_sitemap > settings->max_depth) {
        return "depth";
    }
    if (is_sitemap) {
        return scope_excludes(settings, &link->url) ? "exclude" : NULL;
    }
    const char *verdict = filter                                      ? filter
                          : scope_ends_series(settings, parent, link) ? "series"
                                                                      : NULL;
    return link->flags & JOB_IN_SITEMAP && scope_is_cap(str_of(verdict)) ? NULL : verdict;
}

const char *scope_judge_again(const struct settings *settings, const struct job *link,
                              bool is_nofollow)
{
    if (link->chain || !link->parent) {
        return link->chain && scope_excludes(settings, &link->url) ? "exclude" : NULL;
    }
    struct url parent = {0};
    struct url root = {0};
    bool is_readable = url_parse(&parent, str_of(link->parent), NULL) &&
                       url_parse(&root, str_of(link->root), NULL);
    const char *verdict = NULL;
    if (is_readable) {
        verdict = is_nofollow && settings_obeys_nofollow(settings_for_url(settings, &parent))
                      ? "nofollow"
                      : judge_link(settings, link, &parent, &root);
    }
    url_clear(&parent);
    url_clear(&root);
    return verdict;
}
