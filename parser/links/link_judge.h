/* Whether the settings let a page's link be requested: scope, depth, filters and nofollow. Pure. */
#pragma once

#include "common/core/job/job.h"
#include "common/core/settings/settings.h"
#include "parser/links/links.h"

/* What is known of the page that has the links. Its owner fills it in, and clears the URLs. */
struct link_judge {
    struct url root; /* of the page's job */
    bool is_sitemap;
    const struct job *hop; /* that the page forwards to, or NULL */
    struct url hop_root;
};

/* The links of a seed that forwards may lie in its old scope or in its new one. */
bool link_judge_is_in_hop_scope(const struct link_judge *judge, const struct link *link,
                                const struct settings *settings);

/* Why the link is not to be requested, or NULL. It may mark the link as barred. */
const char *link_judge_refusal(const struct link_judge *judge, const struct job *job,
                               struct link *link, const struct settings *settings);

/* The reason under which the store remembers a link that `reason` bars, or NULL if it does not. It
 * leaves out what lies beyond the scope, the selectors or the kinds of file, which is often most of
 * a page's links. Pages are read again if those are widened. */
const char *link_judge_put_off_as(const struct link_judge *judge, const struct job *job,
                                  const struct link *link, const struct settings *settings,
                                  const char *reason);
