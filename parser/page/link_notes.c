#include "parser/page/link_notes.h"

#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/http/header.h"
#include "parser/dom/dom.h"
#include "parser/html/relation.h"
#include "parser/page/indexing.h"
#include "parser/page/link_text.h"
#include "parser/render/shell.h"
#include "parser/wall/challenge.h"

enum {
    MOST_BYTES = 16 << 20, /* of resolved hrefs, since a long base is copied into each */
    MOST_WRITTEN = 100000,
    LONGEST_QUOTE = 2048,
};

/* The attributes whose links are noted with their text. Any other link, as in a srcset or a style
 * sheet, is taken from the page's links without one. */
static const struct source {
    const char *element, *attribute;
    bool shows_page; /* so a fragment names one of that page's anchors */
} SOURCES[] = {
    {"a", "href", true},     {"a", "xlink:href", true}, {"area", "href", true},
    {"iframe", "src", true}, {"frame", "src", true},    {"link", "href", false},
    {"img", "src", false},   {"script", "src", false},  {"source", "src", false},
    {"video", "src", false}, {"audio", "src", false},   {"track", "src", false},
    {"embed", "src", false}, {"object", "data", false}, {"video", "poster", false},
};

struct noting {
    struct page *page;
    const struct url *base;
    json_t *links; /* each note, by its URL and fragment */
    json_t *met;   /* the URLs that an element has had */
    size_t bytes;
    struct url url;
    struct buf link, text;
};

/* Cloudflare puts this in the place of a mailto: link, and its script puts the address back. */
static bool hides_address(const struct url *url)
{
    return str_is(url_path(url), "/cdn-cgi/l/email-protection");
}

/* Whether `href` is meant for another program than a browser, as mailto: and tel: are. */
static bool has_other_scheme(struct str href)
{
    struct buf scheme = {0};
    size_t i = 0;
    for (; i < href.len && href.ptr[i] != ':'; i++) {
        char c = href.ptr[i];
        if (ascii_is_alpha(c) || (scheme.len && (ascii_is_digit(c) || strchr("+-.", c)))) {
            buf_add_char(&scheme, ascii_lower(c));
        } else if ((unsigned char)c > ' ') {
            break;
        }
    }
    bool is_other = scheme.len && str_starts(str_skip(href, i), ":") &&
                    !str_is(buf_str(&scheme), "http") && !str_is(buf_str(&scheme), "https");
    buf_clear(&scheme);
    return is_other;
}

/* A script fills in the likes of {{url}} before it shows a template's content. */
static bool is_placeholder(struct str href, const xmlNode *node)
{
    if (str_find(href, '{') == href.len && str_find(href, '<') == href.len) {
        return false;
    }
    while (node && !node_is(node, "template")) {
        node = node->parent;
    }
    return node != NULL;
}

/* Appends '#' and the fragment of `href`, escaped as the URL standard has it. */
static void add_fragment(struct buf *link, struct str href)
{
    for (size_t i = str_find(href, '#'); i < href.len; i++) {
        unsigned char c = (unsigned char)href.ptr[i];
        if (c > ' ' && c < 0x7F && !strchr("\"<>`", c)) {
            buf_add_char(link, (char)c);
        } else if (c != '\t' && c != '\n' && c != '\r') {
            buf_printf(link, "%%%02X", c);
        }
    }
}

static json_t *text_or_null(struct str text)
{
    return text.len ? text_to_json(text) : json_null();
}

/* Notes noting->link, whose first `url_len` bytes are its URL. Of a link and its repeats, the first
 * that has a text stands for all. */
static void add_note(struct noting *noting, size_t url_len, struct str text, const char *element)
{
    struct str link = buf_str(&noting->link);
    const json_t *earlier = json_object_getn(noting->links, link.ptr, link.len);
    if (!earlier || (text.len && json_is_null(json_array_get(earlier, 2)))) {
        json_t *note = json_pack("[oooo]", text_to_json(str_head(link, url_len)),
                                 text_or_null(str_skip(link, url_len + 1)), text_or_null(text),
                                 text_or_null(str_of(element)));
        json_object_setn_new_nocheck(noting->links, link.ptr, link.len, mem_check(note));
    }
}

/* Sets noting->url as links_add() would, and noting->link to its text, or else to `href`. */
static bool resolve(struct noting *noting, struct str href)
{
    const struct url *routed = noting->page->links.routed;
    struct url *url = &noting->url;
    bool is_url = url_parse_in(url, href, noting->base, noting->page->body.encoding);
    if (is_url) {
        url_drop_userinfo(url);
    }
    if (is_url && routed && str_equal(url_host(url), url_host(routed))) {
        url_add_route(url, href);
    }
    buf_truncate(&noting->link, 0);
    buf_add(&noting->link, is_url ? url_href(url) : str_head(href, LONGEST_QUOTE));
    noting->bytes += noting->link.len;
    return is_url;
}

static void note_href(struct noting *noting, const xmlNode *node, struct str href,
                      const char *element, bool shows_page)
{
    const struct settings *settings = noting->page->settings;
    struct buf *link = &noting->link;
    bool is_url = resolve(noting, href);
    size_t url_len = link->len;
    json_object_setn_new_nocheck(noting->met, buf_text(link), url_len, json_true());
    if (is_placeholder(href, node) ||
        (is_url ? hides_address(&noting->url)
                : has_other_scheme(href) || settings_patterns_match(&settings->excluded, href))) {
        return;
    }
    if (is_url && shows_page && settings->check_fragments && !noting->url.route_len) {
        add_fragment(link, href);
        if (link->len == url_len + 1 ||
            settings_patterns_match(&settings->excluded, buf_str(link))) {
            buf_truncate(link, url_len);
        }
    }
    link_text_read(&noting->text, node);
    add_note(noting, url_len, buf_str(&noting->text), element);
}

/* Returns how a finding names a `link` element, or NULL if its href is not checked. */
static const char *name_link_element(const xmlNode *node)
{
    unsigned relations = relation_read(str_of(node_attribute(node, "rel")));
    struct str hreflang = str_of(node_attribute(node, "hreflang"));
    if (relations & RELATION_CANONICAL) {
        return "link rel=canonical";
    }
    if (relation_is_page(relations, hreflang, str_of(node_attribute(node, "type")))) {
        return hreflang.len ? "link hreflang" : "link";
    }
    return relations & RELATION_ASSET ? "link" : NULL;
}

static void note_element(struct noting *noting, const xmlNode *node)
{
    for (const struct source *source = SOURCES; source < SOURCES + COUNT_OF(SOURCES); source++) {
        if (!node_is(node, source->element)) {
            continue;
        }
        struct str href = str_trim(str_of(node_attribute(node, source->attribute)));
        const char *element = node_is(node, "link") ? name_link_element(node) : source->element;
        if (href.len && element) {
            note_href(noting, node, href, element, source->shows_page);
        }
    }
}

static void note_elements(struct noting *noting, const xmlNode *root)
{
    for (const xmlNode *node = root;
         node && noting->bytes < MOST_BYTES && json_object_size(noting->links) < MOST_WRITTEN;
         node = node_next(node, root)) {
        note_element(noting, node);
    }
}

/* The sitemaps that robots.txt names are among a seed's links, though it does not have them. */
static void note_other_links(struct noting *noting)
{
    const struct links *links = &noting->page->links;
    for (size_t i = 0; i < links->count; i++) {
        struct str href = url_href(&links->items[i].url);
        if (!(links->items[i].traits & LINK_IS_VOUCHED) &&
            !json_object_getn(noting->met, href.ptr, href.len)) {
            buf_truncate(&noting->link, 0);
            buf_add(&noting->link, href);
            add_note(noting, href.len, STR_NONE, NULL);
        }
    }
}

/* `root` is NULL unless the page is HTML. */
static json_t *list_links(struct page *page, const struct url *base, const xmlNode *root)
{
    struct noting noting = {
        .page = page, .base = base, .links = json_object(), .met = json_object()};
    json_t *list = json_array();
    note_elements(&noting, root);
    note_other_links(&noting);
    for (void *at = json_object_iter(noting.links); at;
         at = json_object_iter_next(noting.links, at)) {
        json_array_append(list, json_object_iter_value(at));
    }
    json_decref(noting.links);
    json_decref(noting.met);
    url_clear(&noting.url);
    buf_clear(&noting.link);
    buf_clear(&noting.text);
    return list;
}

static json_t *list_anchors(const xmlNode *root)
{
    json_t *list = json_array();
    for (const xmlNode *node = root; node; node = node_next(node, root)) {
        const char *names[] = {node_attribute(node, "id"),
                               node_is(node, "a") ? node_attribute(node, "name") : NULL};
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            if (names[i] && *names[i]) {
                json_array_append_new(list, text_to_json(str_of(names[i])));
            }
        }
    }
    return list;
}

/* Whether the HTML is all that a reader gets. A page that forwards often has a script that passes
 * the fragment on, and a shell gets its anchors from its scripts. */
static bool shows_all_anchors(struct page *page, const struct record *record)
{
    return record_get_int(record, RECORD_STATUS) == 200 && !page->forwards &&
           !str_is(record_get(record, RECORD_TRUNCATED), "true") &&
           !record_get(record, RECORD_FILE).ptr && (page->body.is_dom || !shell_is_obvious(page));
}

/* A crawl has no use for a page's canonical URL, but a link check must try it. */
static void add_canonical_links(struct page *page, const struct url *url, const struct url *base)
{
    struct str in_head = indexing_canonical_in_head(page->head);
    if (page->scanner.canonical.len) {
        page->links.base = base;
        page->links.encoding = page->body.encoding;
        links_add(&page->links, page->scanner.canonical, 0);
    }
    page->links.base = url;
    page->links.encoding = NULL;
    if (in_head.len) {
        links_add(&page->links, in_head, 0);
    }
    links_drop_userinfo(&page->links);
}

/* Each item owns its memory, so those that go are swapped to the end and not overwritten. */
static void drop_hidden_addresses(struct links *links)
{
    size_t kept = 0;
    for (size_t i = 0; i < links->count; i++) {
        struct link link = links->items[i];
        if (!hides_address(&link.url)) {
            links->items[i] = links->items[kept];
            links->items[kept++] = link;
        }
    }
    links->count = kept;
}

static void note_html(struct page *page, const struct stage_job *stage_job, bool is_challenge,
                      json_t *notes)
{
    const struct url *url = &stage_job->job.url;
    const struct url *base = page->scanner.base.ptr && page->base.text.len ? &page->base : url;
    bool wants_links = !(stage_job->job.flags & JOB_LEAF);
    bool wants_anchors = page->settings->check_fragments && !is_challenge &&
                         shows_all_anchors(page, &stage_job->record);
    if (!wants_links && !wants_anchors) {
        return;
    }
    xmlDoc *dom = dom_parse(page->scanner.html);
    if (wants_anchors && !dom_is_cut(dom)) {
        json_object_set_new(notes, "anchors", list_anchors(xmlDocGetRootElement(dom)));
    }
    if (wants_links) {
        add_canonical_links(page, url, base);
        drop_hidden_addresses(&page->links);
        json_object_set_new(notes, "links", list_links(page, base, xmlDocGetRootElement(dom)));
    }
    dom_free(dom);
}

void link_notes_take(struct page *page, struct stage_job *stage_job, bool is_good_html)
{
    struct record *record = &stage_job->record;
    struct str location = header_find(page->head, "Location");
    json_t *notes = json_object();
    bool is_challenge = challenge_is(page, record_get(record, RECORD_TITLE));
    if (is_challenge) {
        json_object_set_new(notes, "challenge", json_true());
    }
    if (page->redirects && str_find(location, '#') < location.len) {
        json_object_set_new(notes, "sets_fragment", json_true());
    }
    if (is_good_html) {
        note_html(page, stage_job, is_challenge, notes);
    } else if (page->links.count) {
        json_object_set_new(notes, "links", list_links(page, NULL, NULL));
    }
    char *json = json_object_size(notes) ? mem_check(json_dumps(notes, JSON_COMPACT)) : NULL;
    record_set_text(record, RECORD_LINK_NOTES, json);
    free(json);
    json_decref(notes);
}
