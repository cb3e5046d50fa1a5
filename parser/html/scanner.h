/* Finds a page's title and links: those that a conforming HTML tokenizer would, in linear time and
 * without building a tree. */
#pragma once

#include "common/core/base/buf.h"
#include "parser/html/directive.h"
#include "parser/html/tag_skipper.h"
#include "parser/links/href_set.h"

enum {
    SCANNER_MAX_LINKS = 50000, /* distinct ones */
    SCANNER_MAX_TITLE_BYTES = 2048,
};

enum link_kind {
    LINK_PAGE,  /* a, area, frame, iframe, meta refresh, and a link to a next page or a translation
                 */
    LINK_ASSET, /* images, scripts, style sheets, icons, video, audio and the like */
};

struct scanner_link {
    struct str href;  /* references decoded and blanks trimmed, but not resolved */
    struct str after; /* the HTML that follows an anchor's start tag, or absent */
    enum link_kind kind;
    bool nofollow;
    bool is_embedded; /* it is an asset, whether or not the page links to it too */
    bool is_framed;   /* a frame shows it */
};

/* Zeroed, it is ready, and it can be used again and again. Its slices point into the page or into
 * the scan, and last until the next scan. */
struct scanner {
    bool keeps_routes; /* set by the owner: hrefs that differ in their routes are different */
    struct str html;   /* what was scanned */
    struct str title;  /* absent if none; decoded, white space collapsed, cut between characters */
    struct str base;   /* the first base href, or absent */
    bool nofollow;     /* a meta element for robots or for the agent says nofollow or none */
    bool noindex;      /* the same for noindex */
    struct str canonical; /* the href of the first such link element, or absent */

    struct directive_refresh refresh; /* of the first meta refresh; zeroed if there is none */
    bool has_scripts, has_refresh, is_refresh_in_noscript;

    /* In page order. Of hrefs that differ only from '#' on, the first stands for all: it is a page
     * if any of them is, and nofollow only if all are. */
    struct scanner_link *links;
    size_t count;
    size_t dropped; /* further links past SCANNER_MAX_LINKS, their repeats included */

    /* Private. */
    size_t link_capacity;
    struct href_set hrefs;
    struct tag_skipper skippers[2]; /* without and with assets */
    bool has_skippers;
    struct buf decoded, unescaped;
    struct buf title_text;
    char **copies; /* of the values that decoding changed */
    size_t copy_count;
    size_t copy_capacity;
};

/* `html` is in UTF-8. Assets are reported only if `assets`, and never those in data: URLs. Those
 * that the page's own CSS loads are among them. */
void scanner_read(struct scanner *scanner, struct str html, bool assets, struct str agent_token);

/* The same by reading every tag: the slow reference that scanner_read() is tested against. */
void scanner_read_every_tag(struct scanner *scanner, struct str html, bool assets,
                            struct str agent_token);

void scanner_clear(struct scanner *scanner);
