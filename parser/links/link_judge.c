#include "parser/links/link_judge.h"

#include "common/core/http/media.h"
#include "common/core/policy/scope.h"

bool link_judge_is_in_hop_scope(const struct link_judge *judge, const struct link *link,
                                const struct settings *settings)
{
    return judge->hop && scope_contains(settings, &judge->hop_root, &link->url);
}

/* A site's sitemaps lie outside any one folder of it. */
static bool is_in_scope(const struct link_judge *judge, const struct job *job,
                        const struct link *link, const struct settings *settings)
{
    return scope_contains(settings, &judge->root, &link->url) ||
           link_judge_is_in_hop_scope(judge, link, settings) ||
           (link->traits & LINK_IS_SITEMAP &&
            (link->traits & LINK_IS_VOUCHED ||
             str_equal(url_host(&link->url), url_host(&job->url))));
}

static bool is_unselected(const struct link *link)
{
    return link->traits & LINK_IS_UNSELECTED && !(link->traits & (LINK_IS_ASSET | LINK_IS_SITEMAP));
}

static bool is_download(const struct link *link, const struct settings *settings)
{
    return !settings->assets && !(link->traits & LINK_IS_SITEMAP) &&
           media_is_obvious_download(url_path(&link->url)) &&
           !scope_downloads(settings, &link->url);
}

static bool is_nofollow(const struct job *job, const struct link *link,
                        const struct settings *settings)
{
    return link->traits & LINK_IS_NOFOLLOW &&
           settings_obeys_nofollow(settings_for_url(settings, &job->url));
}

/* Why the link's own page is not to be crawled, or NULL. */
static const char *bar_of(const struct link_judge *judge, const struct job *job,
                          const struct link *link, const struct settings *settings)
{
    if (settings->max_depth != SETTING_NONE && job->depth >= settings->max_depth &&
        !(link->traits & LINK_IS_NEXT)) {
        return "depth";
    }
    bool in_scope = is_in_scope(judge, job, link, settings);
    if (link->traits & (LINK_IS_SITEMAP | LINK_IS_NEXT)) {
        /* No page chose such a URL for a reader, so `include` and the traps do not apply. */
        return !in_scope ? "scope" : scope_excludes(settings, &link->url) ? "exclude" : NULL;
    }
    if (is_unselected(link)) {
        return "selector";
    }
    const char *filter = in_scope ? scope_filter(settings, &link->url) : "scope";
    return judge->is_sitemap && scope_is_cap(str_of(filter)) ? NULL : filter;
}

/* What a page needs is fetched wherever it lies, and is barred where it would not pass as a link.
 * A frame's page is not, since a reader sees it and so it has needs of its own. */
static const char *judge_need(struct link *link, const struct settings *settings, const char *bar)
{
    bool has_needs = link->traits & LINK_IS_FRAMED && !settings->check_links;
    link->traits |= bar && !has_needs ? LINK_IS_BARRED : 0U;
    return scope_filter_asset(settings, &link->url);
}

const char *link_judge_refusal(const struct link_judge *judge, const struct job *job,
                               struct link *link, const struct settings *settings)
{
    const char *bar = bar_of(judge, job, link, settings);
    if (link->traits & LINK_IS_NEEDED) {
        return judge_need(link, settings, bar);
    }
    if (settings->check_links) {
        bool is_trap = scope_is_cap(str_of(bar)) || str_is(str_of(bar), "logout");
        link->traits |= bar ? LINK_IS_BARRED : 0U;
        return scope_excludes(settings, &link->url) ? "exclude" : is_trap ? bar : NULL;
    }
    return bar                                ? bar
           : is_nofollow(job, link, settings) ? "nofollow"
           : is_download(link, settings)      ? "download"
                                              : NULL;
}

const char *link_judge_put_off_as(const struct link_judge *judge, const struct job *job,
                                  const struct link *link, const struct settings *settings,
                                  const char *reason)
{
    if (link->traits & LINK_IS_NEEDED) {
        return strcmp(reason, "logout") == 0 ? NULL : reason;
    }
    if (strcmp(reason, "scope") == 0 || strcmp(reason, "logout") == 0 || is_unselected(link) ||
        is_download(link, settings) || !is_in_scope(judge, job, link, settings)) {
        return NULL;
    }
    return !settings->check_links && is_nofollow(job, link, settings) ? "nofollow" : reason;
}
