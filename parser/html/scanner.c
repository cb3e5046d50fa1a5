#include "parser/html/scanner.h"

#include "common/core/base/mem.h"
#include "common/core/http/html_tag.h"
#include "common/core/url/url.h"
#include "parser/html/entity.h"
#include "parser/html/foreign.h"
#include "parser/html/presentation.h"
#include "parser/html/relation.h"
#include "parser/html/style.h"

enum {
    BYTES_PER_LINK = 512, /* a first guess, to size the set */
    KEPT_BYTES = 64 * 1024,
};

/* One reading of one page. */
struct reading {
    struct scanner *scanner;
    struct str rest;
    struct html_tag tag;
    struct foreign foreign;
    const struct tag_skipper *skipper;
    bool assets;
    struct str agent_token;
};

/* An attribute of the current tag, decoded; valid until the next call. */
static struct str attribute(struct reading *reading, struct str name)
{
    struct str raw = html_tag_get(&reading->tag, name);
    return raw.len ? entity_decode(raw, ENTITY_IN_ATTRIBUTE, &reading->scanner->decoded) : raw;
}

static bool lies_in(struct str value, const struct buf *buf)
{
    return (uintptr_t)value.ptr - (uintptr_t)buf->ptr < buf->capacity;
}

/* Makes a slice of a decoded value last as long as the scan. */
static struct str keep(struct scanner *scanner, struct str value)
{
    if (!lies_in(value, &scanner->decoded) && !lies_in(value, &scanner->unescaped)) {
        return value;
    }
    scanner->copies = mem_grow(scanner->copies, &scanner->copy_capacity, scanner->copy_count,
                               sizeof *scanner->copies);
    value.ptr = scanner->copies[scanner->copy_count++] = str_dup(value);
    return value;
}

static void add_link(struct scanner *scanner, struct scanner_link link)
{
    struct str href = str_trim(link.href);
    size_t key_len =
        scanner->keeps_routes && url_route_in(href).ptr ? href.len : str_find(href, '#');
    struct href_place place = href_set_find(&scanner->hrefs, str_head(href, key_len));
    if (place.number < scanner->count) {
        struct scanner_link *first = &scanner->links[place.number];
        first->kind = link.kind == LINK_PAGE ? link.kind : first->kind;
        first->nofollow &= link.nofollow;
        first->is_embedded |= link.is_embedded;
        first->is_framed |= link.is_framed;
    } else if (scanner->count == SCANNER_MAX_LINKS) {
        scanner->dropped++;
    } else {
        link.href = keep(scanner, href);
        href_set_add(&scanner->hrefs, place, str_head(link.href, key_len));
        scanner->links = mem_grow(scanner->links, &scanner->link_capacity, scanner->count,
                                  sizeof *scanner->links);
        scanner->links[scanner->count++] = link;
    }
}

/* An empty href links to the page itself, but an empty source loads nothing. */
static void add_source(struct scanner *scanner, struct scanner_link link)
{
    struct str url = str_trim(link.href);
    if (url.len && !str_starts_nocase(url, "data:")) {
        add_link(scanner, link);
    }
}

static void add_embedded(struct scanner *scanner, struct str url)
{
    add_source(scanner,
               (struct scanner_link){.href = url, .kind = LINK_ASSET, .is_embedded = true});
}

static void add_style(struct scanner *scanner, struct str css)
{
    struct style_reader reader = {.rest = css};
    for (struct str url; (url = style_next_url(&reader)).ptr;) {
        add_embedded(scanner, style_unescape(url, &scanner->unescaped));
    }
}

static void add_asset(struct reading *reading, struct str name)
{
    if (reading->assets) {
        add_embedded(reading->scanner, attribute(reading, name));
    }
}

static void add_srcset(struct reading *reading, struct str name)
{
    struct str rest = attribute(reading, name);
    for (struct str url; (url = directive_cut_srcset(&rest)).ptr;) {
        add_embedded(reading->scanner, url);
    }
}

static void add_anchor(struct reading *reading, struct str name)
{
    struct str rel = attribute(reading, STR("rel"));
    bool nofollow = rel.len && directive_has_word(rel, "nofollow");
    struct str href = attribute(reading, name);
    if (href.ptr) {
        add_link(reading->scanner,
                 (struct scanner_link){.href = href, .after = reading->rest, .nofollow = nofollow});
    }
}

static void on_anchor(struct reading *reading)
{
    add_anchor(reading, STR("href"));
}

static void on_frame(struct reading *reading)
{
    add_source(reading->scanner,
               (struct scanner_link){.href = attribute(reading, STR("src")), .is_framed = true});
}

static void on_raw_text(struct reading *reading)
{
    html_tag_cut_text(&reading->rest, reading->tag.name);
}

static void on_style(struct reading *reading)
{
    struct str css = html_tag_cut_text(&reading->rest, reading->tag.name);
    if (reading->assets) {
        add_style(reading->scanner, css);
    }
}

static void on_iframe(struct reading *reading)
{
    on_frame(reading);
    on_raw_text(reading);
}

static void on_plaintext(struct reading *reading)
{
    reading->rest = str_skip(reading->rest, reading->rest.len);
}

static void on_script(struct reading *reading)
{
    add_asset(reading, STR("src"));
    reading->scanner->has_scripts = true;
    html_tag_cut_script(&reading->rest);
}

static void on_base(struct reading *reading)
{
    if (!reading->scanner->base.ptr) {
        reading->scanner->base = keep(reading->scanner, str_trim(attribute(reading, STR("href"))));
    }
}

/* The scan passes over noscript and all end tags, so this looks back for the nearest of its tags.
 */
static bool is_in_noscript(const struct reading *reading)
{
    struct str html = reading->scanner->html;
    struct str before = str_head(html, (size_t)(reading->tag.name.ptr - html.ptr));
    for (const char *at; (at = memrchr(before.ptr, '<', before.len));) {
        before.len = (size_t)(at - before.ptr);
        struct str tag = str_skip(html, before.len);
        if (str_starts_nocase(tag, "<noscript") || str_starts_nocase(tag, "</noscript")) {
            return tag.ptr[1] != '/';
        }
    }
    return false;
}

static void add_refresh(struct reading *reading)
{
    struct scanner *scanner = reading->scanner;
    struct directive_refresh refresh;
    if (!directive_read_refresh(attribute(reading, STR("content")), &refresh)) {
        return;
    }
    add_source(scanner, (struct scanner_link){.href = refresh.url});
    if (!scanner->has_refresh) {
        scanner->has_refresh = true;
        scanner->refresh = (struct directive_refresh){refresh.delay_s, keep(scanner, refresh.url)};
        scanner->is_refresh_in_noscript = refresh.url.ptr && is_in_noscript(reading);
    }
}

static void on_meta(struct reading *reading)
{
    struct str name = str_trim(attribute(reading, STR("name")));
    if (str_is_nocase(name, "robots") ||
        (name.len && str_equal_nocase(name, reading->agent_token))) {
        struct str content = attribute(reading, STR("content"));
        reading->scanner->nofollow |= directive_forbids(content, reading->agent_token, "nofollow");
        reading->scanner->noindex |= directive_forbids(content, reading->agent_token, "noindex");
    }
    if (str_is_nocase(str_trim(attribute(reading, STR("http-equiv"))), "refresh")) {
        add_refresh(reading);
    }
}

static struct str collapse_title(struct buf *out, struct str text)
{
    buf_truncate(out, 0);
    char *title = buf_reserve(out, SCANNER_MAX_TITLE_BYTES + 1);
    size_t len = 0;
    for (size_t i = 0; i < text.len && len <= SCANNER_MAX_TITLE_BYTES; i++) {
        if (!ascii_is_space(text.ptr[i])) {
            title[len++] = text.ptr[i];
        } else if (len && title[len - 1] != ' ') {
            title[len++] = ' ';
        }
    }
    if (len > SCANNER_MAX_TITLE_BYTES) {
        do {
            len--;
        } while (len && (title[len] & 0xC0) == 0x80);
    }
    buf_commit(out, len);
    return str_trim(buf_str(out));
}

static void on_title(struct reading *reading)
{
    struct scanner *scanner = reading->scanner;
    struct str raw = html_tag_cut_text(&reading->rest, reading->tag.name);
    if (!scanner->title.ptr) {
        struct str text = entity_decode(raw, ENTITY_IN_TEXT, &scanner->decoded);
        scanner->title = collapse_title(&scanner->title_text, text);
    }
}

static void on_foreign_root(struct reading *reading)
{
    if (reading->foreign.depth == 0) {
        foreign_track(&reading->foreign, &reading->tag);
    }
}

/* Scripts that load images late take them from the data attributes. */
static void on_image(struct reading *reading)
{
    add_asset(reading, STR("src"));
    add_srcset(reading, STR("srcset"));
    add_asset(reading, STR("data-src"));
    add_srcset(reading, STR("data-srcset"));
}

static void on_media(struct reading *reading)
{
    add_asset(reading, STR("src"));
    add_asset(reading, STR("poster"));
}

static void on_object(struct reading *reading)
{
    add_asset(reading, STR("data"));
}

static void on_input(struct reading *reading)
{
    if (str_is_nocase(attribute(reading, STR("type")), "image")) {
        add_asset(reading, STR("src"));
    }
}

static void on_link(struct reading *reading)
{
    const struct html_tag *tag = &reading->tag;
    unsigned relations = relation_read(attribute(reading, STR("rel")));
    if (relations & RELATION_CANONICAL && !reading->scanner->canonical.ptr) {
        reading->scanner->canonical = keep(reading->scanner, attribute(reading, STR("href")));
    }
    if (relations & RELATION_ASSET) {
        if (reading->assets) {
            add_asset(reading, STR("href"));
            add_srcset(reading, STR("imagesrcset"));
        }
    } else if (relations && relation_is_page(relations, html_tag_get(tag, STR("hreflang")),
                                             html_tag_get(tag, STR("type")))) {
        struct str href = str_trim(attribute(reading, STR("href")));
        if (href.len) {
            add_link(
                reading->scanner,
                (struct scanner_link){.href = href, .nofollow = relations & RELATION_NOFOLLOW});
        }
    }
}

#define NAME(literal)                                                                              \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }

/* noscript is absent: with scripting off, it holds ordinary markup. */
static const struct element {
    struct str name;
    void (*read)(struct reading *reading);
    bool only_assets;
} elements[] = {
    {NAME("a"), on_anchor, false},          {NAME("area"), on_anchor, false},
    {NAME("frame"), on_frame, false},       {NAME("iframe"), on_iframe, false},
    {NAME("base"), on_base, false},         {NAME("meta"), on_meta, false},
    {NAME("title"), on_title, false},       {NAME("script"), on_script, false},
    {NAME("style"), on_style, false},       {NAME("textarea"), on_raw_text, false},
    {NAME("xmp"), on_raw_text, false},      {NAME("noembed"), on_raw_text, false},
    {NAME("noframes"), on_raw_text, false}, {NAME("plaintext"), on_plaintext, false},
    {NAME("svg"), on_foreign_root, false},  {NAME("math"), on_foreign_root, false},
    {NAME("img"), on_image, true},          {NAME("image"), on_image, true},
    {NAME("source"), on_image, true},       {NAME("video"), on_media, true},
    {NAME("audio"), on_media, true},        {NAME("track"), on_media, true},
    {NAME("embed"), on_media, true},        {NAME("object"), on_object, true},
    {NAME("input"), on_input, true},        {NAME("link"), on_link, false},
};
_Static_assert(COUNT_OF(elements) <= TAG_SKIPPER_MAX_NAMES,
               "each element needs a bit in the skipper");

static void read_html_element(struct reading *reading)
{
    struct str name = reading->tag.name;
    if (name.len == 1 && reading->tag.count == 0) {
        return; /* nothing to find, and the skipper would read past a final "<a>" */
    }
    uint32_t candidates = tag_skipper_match(reading->skipper, name.ptr);
    for (candidates &= (1U << COUNT_OF(elements)) - 1; candidates; candidates &= candidates - 1) {
        const struct element *element = &elements[__builtin_ctz(candidates)];
        if (html_tag_name_is(name, element->name)) {
            element->read(reading);
            return;
        }
    }
}

static void read_svg_element(struct reading *reading)
{
    struct str name = reading->tag.name;
    struct str href =
        html_tag_get(&reading->tag, STR("href")).ptr ? STR("href") : STR("xlink:href");
    if (html_tag_name_is(name, STR("a"))) {
        add_anchor(reading, href);
    } else if (html_tag_name_is(name, STR("image")) || html_tag_name_is(name, STR("script")) ||
               ((html_tag_name_is(name, STR("use")) || html_tag_name_is(name, STR("feimage"))) &&
                !str_starts(attribute(reading, href), "#"))) {
        add_asset(reading, href);
    } else if (reading->assets && html_tag_name_is(name, STR("style"))) {
        add_style(reading->scanner, foreign_text(reading->rest));
    }
}

static void read_presentation(struct reading *reading)
{
    add_style(reading->scanner, attribute(reading, STR("style")));
    if (html_tag_get(&reading->tag, STR("background")).len &&
        presentation_has_background(reading->tag.name)) {
        add_asset(reading, STR("background"));
    }
}

/* Reads one tag, and the contents of its element if those are not markup. */
static void read_tag(struct reading *reading)
{
    struct foreign *foreign = &reading->foreign;
    if (!html_tag_next(&reading->rest, foreign_language(foreign) != FOREIGN_HTML, &reading->tag)) {
        return;
    }
    enum foreign_language language =
        foreign->depth ? foreign_track(foreign, &reading->tag) : FOREIGN_HTML;
    if (reading->tag.is_end) {
        return;
    }
    if (reading->assets && reading->tag.count) {
        read_presentation(reading);
    }
    if (language == FOREIGN_HTML) {
        read_html_element(reading);
    } else if (language == FOREIGN_SVG) {
        read_svg_element(reading);
    }
}

static void read_wanted_tags(struct reading *reading)
{
    for (size_t at; (at = tag_skipper_find(reading->skipper, reading->rest)) < reading->rest.len;) {
        const char *candidate = reading->rest.ptr + at;
        if (tag_skipper_ends_in_text(str_head(reading->rest, at))) {
            reading->rest = str_skip(reading->rest, at);
        }
        /* Inside svg and math, any tag may matter. */
        while (reading->rest.len && (reading->rest.ptr <= candidate || reading->foreign.depth)) {
            read_tag(reading);
        }
    }
}

static void read_every_tag(struct reading *reading)
{
    while (reading->rest.len) {
        read_tag(reading);
    }
}

static void make_skippers(struct scanner *scanner)
{
    for (unsigned i = 0; i < COUNT_OF(elements); i++) {
        tag_skipper_add(&scanner->skippers[true], elements[i].name, i);
        if (!elements[i].only_assets) {
            tag_skipper_add(&scanner->skippers[false], elements[i].name, i);
        }
    }
    scanner->has_skippers = true;
}

static void forget_page(struct scanner *scanner)
{
    while (scanner->copy_count) {
        free(scanner->copies[--scanner->copy_count]);
    }
    if (scanner->decoded.capacity > KEPT_BYTES) {
        buf_clear(&scanner->decoded);
    }
    buf_clear(&scanner->unescaped);
    scanner->title = scanner->base = STR_NONE;
    scanner->refresh = (struct directive_refresh){0};
    scanner->canonical = STR_NONE;
    scanner->has_scripts = false;
    scanner->noindex = scanner->nofollow = scanner->has_refresh = scanner->is_refresh_in_noscript =
        false;
    scanner->count = scanner->dropped = 0;
}

static struct reading start_reading(struct scanner *scanner, struct str html, bool assets,
                                    struct str agent_token)
{
    if (!scanner->has_skippers) {
        make_skippers(scanner);
    }
    forget_page(scanner);
    scanner->html = html;
    size_t expected = html.len / BYTES_PER_LINK;
    href_set_reset(&scanner->hrefs, expected < SCANNER_MAX_LINKS ? expected : SCANNER_MAX_LINKS);
    return (struct reading){.scanner = scanner,
                            .rest = html,
                            .skipper = &scanner->skippers[assets],
                            .assets = assets,
                            .agent_token = agent_token};
}

void scanner_read(struct scanner *scanner, struct str html, bool assets, struct str agent_token)
{
    struct reading reading = start_reading(scanner, html, assets, agent_token);
    if (assets && presentation_may_load(html)) {
        read_every_tag(&reading);
    } else {
        read_wanted_tags(&reading);
    }
}

void scanner_read_every_tag(struct scanner *scanner, struct str html, bool assets,
                            struct str agent_token)
{
    struct reading reading = start_reading(scanner, html, assets, agent_token);
    read_every_tag(&reading);
}

void scanner_clear(struct scanner *scanner)
{
    forget_page(scanner);
    href_set_clear(&scanner->hrefs);
    buf_clear(&scanner->decoded);
    buf_clear(&scanner->title_text);
    free(scanner->links);
    free(scanner->copies);
    *scanner = (struct scanner){0};
}
