/* What `content`, `content-exclude` and `markdown-links` say of a page, as settings and as keys of
 * `rules`. Threads, the signal and the time limit are as in fields.h. */
#pragma once

#include "common/core/settings/settings.h"
#include "parser/fields/match.h"

struct content_rules_result {
    bool has_selector; /* for the content, whether or not it matched */
    bool drops_links;
    bool cut_short; /* a limit was reached, so elements may be missing */
};

/* NULL if a selector or a rule is bad. */
struct content_rules *content_rules_new(const struct settings *settings, struct error *err);
void content_rules_free(struct content_rules *rules);

/* Whether the setting `rules` has some rule, and none that is about more than the content. */
bool content_rules_are_all(const struct content_rules *rules);

/* Gives the sinks what the selectors for `url` match in `dom`. For `content` and `markdown-links`
 * the last rule that matches wins, and any wins over the setting. Exclusions add up. */
struct content_rules_result content_rules_apply(struct content_rules *rules, struct str url,
                                                xmlDocPtr dom, struct match_sink chosen,
                                                struct match_sink excluded);
