#include "parser/page/head_links.h"

#include "common/core/http/header.h"
#include "parser/html/directive.h"
#include "parser/html/relation.h"
#include "parser/links/link_header.h"

struct head_links head_links_find(struct str head, struct str agent_token)
{
    struct head_links found = {0};
    for (struct str from = head, name, value; header_next(&head, &name, &value); from = head) {
        if (str_is_nocase(name, "X-Robots-Tag")) {
            found.traits |=
                directive_forbids(value, agent_token, "nofollow") ? LINK_IS_NOFOLLOW : 0U;
            found.is_noindex |= directive_forbids(value, agent_token, "noindex");
        } else if (!found.rest.ptr &&
                   (str_is_nocase(name, "Link") || str_is_nocase(name, "Refresh"))) {
            found.rest = from;
        }
    }
    return found;
}

static void add_entries(struct links *links, struct str value, unsigned traits)
{
    for (struct link_header_entry entry; link_header_next(&value, &entry);) {
        unsigned relations = relation_read(entry.rel);
        /* An anchor makes it a link of some other resource, unless it names a part of this one. */
        bool is_own = !entry.anchor.len || str_starts(entry.anchor, "#");
        if (is_own && relation_is_page(relations, entry.hreflang, entry.type)) {
            links_add(links, entry.target,
                      traits | (relations & RELATION_NOFOLLOW ? LINK_IS_NOFOLLOW : 0U));
        }
    }
}

void head_links_add(const struct head_links *head, struct links *links, unsigned traits)
{
    struct directive_refresh refresh;
    for (struct str rest = head->rest, name, value; header_next(&rest, &name, &value);) {
        if (str_is_nocase(name, "Link")) {
            add_entries(links, value, traits);
        } else if (str_is_nocase(name, "Refresh") && directive_read_refresh(value, &refresh) &&
                   refresh.url.ptr) {
            links_add(links, refresh.url, traits);
        }
    }
}
