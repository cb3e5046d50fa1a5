#include "cli/mirror/page_copy.h"

#include "common/core/base/mem.h"
#include "common/core/http/charset.h"
#include "parser/html/directive.h"
#include "parser/html/entity.h"
#include "parser/html/foreign.h"
#include "parser/html/presentation.h"
#include "parser/html/relation.h"
#include "parser/html/tag_skipper.h"

/* One copying of one page. */
struct copying {
    struct relink *relink;
    unsigned traits;
    struct str rest;     /* that has yet to be read */
    struct str uncopied; /* from the last change on */
    struct buf *out;
    struct html_tag tag;
    struct foreign foreign;
    struct url base;
    bool has_base;
    struct buf decoded, value;
};

/* Copies the page up to `part`, and passes over that. */
static void leave_out(struct copying *copying, struct str part)
{
    size_t before = (size_t)(part.ptr - copying->uncopied.ptr);
    buf_add(copying->out, str_head(copying->uncopied, before));
    copying->uncopied = str_skip(copying->uncopied, before + part.len);
}

/* Leaves out the current tag, and whatever has been read since. */
static void leave_out_element(struct copying *copying)
{
    const char *start = copying->tag.name.ptr - strlen("<");
    leave_out(copying, (struct str){start, (size_t)(copying->rest.ptr - start)});
}

static bool is_quoted(const struct html_tag_attribute *attribute)
{
    char before = attribute->value.ptr[-1];
    return attribute->value.ptr > attribute->name.ptr + attribute->name.len &&
           (before == '"' || before == '\'');
}

static void leave_out_attribute(struct copying *copying, const struct html_tag_attribute *attribute)
{
    const char *end = attribute->value.ptr + attribute->value.len + is_quoted(attribute);
    leave_out(copying, (struct str){attribute->name.ptr, (size_t)(end - attribute->name.ptr)});
}

void page_copy_add_escaped(struct buf *out, struct str text)
{
    size_t start = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '&' || c == '"' || c == '\'' || c == '<') {
            buf_add(out, str_skip(str_head(text, i), start));
            buf_add_text(out, c == '&'   ? "&amp;"
                              : c == '"' ? "&quot;"
                              : c == '<' ? "&lt;"
                                         : "&#39;");
            start = i + 1;
        }
    }
    buf_add(out, str_skip(text, start));
}

static struct str decode(struct copying *copying, struct str raw)
{
    return raw.len ? entity_decode(raw, ENTITY_IN_ATTRIBUTE, &copying->decoded) : raw;
}

static bool is_element(const struct copying *copying, struct str name)
{
    return html_tag_name_is(copying->tag.name, name);
}

/* Whether the element is among `names`, which have blanks between them. */
static bool is_one_of(const struct copying *copying, const char *names)
{
    for (struct str rest = str_of(names); rest.ptr;) {
        if (is_element(copying, str_cut(&rest, ' '))) {
            return true;
        }
    }
    return false;
}

static bool has_value(const struct copying *copying, struct str attribute, const char *value)
{
    return str_is_nocase(str_trim(html_tag_get(&copying->tag, attribute)), value);
}

/* Each of these appends to `copying->value` what is to replace an attribute's decoded value. */

static enum relink_result on_source(struct copying *copying, struct str url)
{
    bool loads_nothing = !str_trim(url).len || str_starts(str_trim(url), "#");
    return loads_nothing ? RELINK_UNCHANGED : relink_url(copying->relink, url, &copying->value);
}

/* A link within the page works as it is, unless a base or a route makes it lead elsewhere. */
static enum relink_result on_anchor(struct copying *copying, struct str url)
{
    url = str_trim(url);
    bool may_leave = copying->has_base || str_starts(url, "#/") || str_starts(url, "#!");
    return may_leave ? relink_url(copying->relink, url, &copying->value) : on_source(copying, url);
}

static enum relink_result on_background(struct copying *copying, struct str url)
{
    return presentation_has_background(copying->tag.name) ? on_source(copying, url)
                                                          : RELINK_UNCHANGED;
}

static enum relink_result on_remote(struct copying *copying, struct str url)
{
    return relink_absolute(copying->relink, url, &copying->value);
}

static enum relink_result on_link(struct copying *copying, struct str url)
{
    bool is_canonical = relation_read(html_tag_get(&copying->tag, STR("rel"))) & RELATION_CANONICAL;
    return (is_canonical ? on_remote : on_source)(copying, url);
}

/* A form that is sent by GET may lead to a page that searches by script, as many manuals' do. */
static enum relink_result on_action(struct copying *copying, struct str url)
{
    return (has_value(copying, STR("method"), "post") ? on_remote : on_source)(copying, url);
}

/* Appends `*text` up to the end of `url`, which is a part of it, and takes that much off. */
static enum relink_result splice_url(struct copying *copying, struct str *text, struct str url)
{
    size_t before = (size_t)(url.ptr - text->ptr);
    buf_add(&copying->value, str_head(*text, before));
    enum relink_result result = on_source(copying, url);
    *text = str_skip(*text, before + (result ? url.len : 0));
    return result;
}

static enum relink_result on_srcset(struct copying *copying, struct str text)
{
    enum relink_result most = RELINK_UNCHANGED;
    for (struct str rest = text, url; (url = directive_cut_srcset(&rest)).ptr;) {
        enum relink_result result = splice_url(copying, &text, url);
        most = result > most ? result : most;
        if (result && str_ends(buf_str(&copying->value), ",")) { /* which would end the candidate */
            buf_truncate(&copying->value, copying->value.len - 1);
            buf_add(&copying->value, STR("%2C"));
        }
    }
    buf_add(&copying->value, text);
    return most;
}

static enum relink_result on_style(struct copying *copying, struct str css)
{
    relink_style(copying->relink, css, &copying->value);
    return RELINK_ABSOLUTE;
}

static enum relink_result on_charset(struct copying *copying, struct str label)
{
    buf_add(&copying->value, str_is_nocase(label, "utf-8") ? label : STR("utf-8"));
    return RELINK_ABSOLUTE;
}

static enum relink_result on_content(struct copying *copying, struct str text)
{
    struct directive_refresh refresh;
    if (has_value(copying, STR("http-equiv"), "content-type")) {
        buf_add(&copying->value, STR("text/html; charset=utf-8"));
        return RELINK_ABSOLUTE;
    }
    if (!has_value(copying, STR("http-equiv"), "refresh") ||
        !directive_read_refresh(text, &refresh) || !refresh.url.ptr) {
        return RELINK_UNCHANGED;
    }
    enum relink_result result = splice_url(copying, &text, refresh.url);
    buf_add(&copying->value, text);
    return result;
}

#define NAME(literal)                                                                              \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }

/* A custom element may mean anything by these names, so the rows list their elements. A new element
 * goes in make_skipper() too. */
static const struct rule {
    struct str attribute;
    const char *elements; /* NULL for all */
    enum relink_result (*rewrite)(struct copying *copying, struct str value);
} RULES[] = {
    {NAME("href"), "a area", on_anchor},
    {NAME("href"), "link", on_link},
    {NAME("href"), "use image feimage script", on_source},
    {NAME("xlink:href"), "a use image feimage script", on_source},
    {NAME("src"), "img script iframe frame source video audio track embed input image", on_source},
    {NAME("data-src"), "img source", on_source},
    {NAME("srcset"), "img source", on_srcset},
    {NAME("data-srcset"), "img source", on_srcset},
    {NAME("imagesrcset"), "link", on_srcset},
    {NAME("poster"), "video", on_source},
    {NAME("data"), "object", on_source},
    {NAME("background"), NULL, on_background},
    {NAME("cite"), "blockquote q ins del", on_source},
    {NAME("longdesc"), "img iframe frame", on_source},
    {NAME("action"), "form", on_action},
    {NAME("formaction"), "button input", on_remote},
    {NAME("style"), NULL, on_style},
    {NAME("charset"), "meta script link", on_charset},
    {NAME("content"), "meta", on_content},
};

static void rewrite_attribute(struct copying *copying, const struct html_tag_attribute *attribute)
{
    const struct rule *rule = RULES;
    while (!html_tag_name_is(attribute->name, rule->attribute) ||
           (rule->elements && !is_one_of(copying, rule->elements))) {
        if (++rule == RULES + COUNT_OF(RULES)) {
            return;
        }
    }
    struct str old = decode(copying, attribute->value);
    bool has_quotes = is_quoted(attribute);
    buf_truncate(&copying->value, 0);
    if ((old.len || has_quotes) && rule->rewrite(copying, old) &&
        !str_equal(buf_str(&copying->value), old)) {
        leave_out(copying, attribute->value);
        buf_add_text(copying->out, has_quotes ? "" : "\"");
        page_copy_add_escaped(copying->out, buf_str(&copying->value));
        buf_add_text(copying->out, has_quotes ? "" : "\"");
    }
}

static bool loads_from_web(struct copying *copying)
{
    struct str url = html_tag_get(&copying->tag, STR("src"));
    url = url.ptr ? url : html_tag_get(&copying->tag, STR("href"));
    buf_truncate(&copying->value, 0);
    return url.ptr && on_source(copying, decode(copying, url)) == RELINK_ABSOLUTE;
}

/* A browser refuses a local file that is asked for with CORS or with a digest. */
static void copy_attribute(struct copying *copying, const struct html_tag_attribute *attribute,
                           int *keeps_checks)
{
    if (html_tag_name_is(attribute->name, STR("integrity")) ||
        html_tag_name_is(attribute->name, STR("crossorigin"))) {
        *keeps_checks = *keeps_checks < 0 ? loads_from_web(copying) : *keeps_checks;
        if (!*keeps_checks) {
            leave_out_attribute(copying, attribute);
        }
    } else if (html_tag_name_is(attribute->name, STR("href")) && is_element(copying, STR("base"))) {
        leave_out_attribute(copying, attribute);
    } else {
        rewrite_attribute(copying, attribute);
    }
}

static void copy_attributes(struct copying *copying)
{
    const struct html_tag *tag = &copying->tag;
    struct html_tag_attribute attribute;
    int keeps_checks = -1;
    for (size_t i = 0; i < tag->count; i++) {
        copy_attribute(copying, &tag->attributes[i], &keeps_checks);
    }
    for (struct str more = tag->more; more.len && html_tag_cut_attribute(&more, &attribute);) {
        copy_attribute(copying, &attribute, &keeps_checks);
    }
}

static void copy_style(struct copying *copying, struct str css)
{
    leave_out(copying, css);
    relink_style(copying->relink, css, copying->out);
}

/* Reads the contents of an HTML element, if they are not markup. */
static void copy_text(struct copying *copying)
{
    if (copying->tag.name.len < strlen("xmp") ||
        (copying->traits & PAGE_COPY_IS_XHTML && copying->tag.self_closing)) {
        return;
    }
    if (is_element(copying, STR("script"))) {
        html_tag_cut_script(&copying->rest);
    } else if (is_element(copying, STR("style"))) {
        copy_style(copying, html_tag_cut_text(&copying->rest, copying->tag.name));
    } else if (is_element(copying, STR("plaintext"))) {
        copying->rest = str_skip(copying->rest, copying->rest.len);
    } else if (is_element(copying, STR("title")) || is_element(copying, STR("textarea")) ||
               is_element(copying, STR("iframe")) || is_element(copying, STR("xmp")) ||
               is_element(copying, STR("noembed")) || is_element(copying, STR("noframes"))) {
        html_tag_cut_text(&copying->rest, copying->tag.name);
    }
}

static void leave_out_script(struct copying *copying)
{
    html_tag_cut_script(&copying->rest);
    html_tag_next(&copying->rest, false, &(struct html_tag){0});
    leave_out_element(copying);
}

/* A page's security policy names origins, and a local file has none. */
static void copy_html_element(struct copying *copying)
{
    if (copying->traits & PAGE_COPY_IS_RENDERED && is_element(copying, STR("script"))) {
        leave_out_script(copying);
    } else if (is_element(copying, STR("meta")) &&
               has_value(copying, STR("http-equiv"), "content-security-policy")) {
        leave_out_element(copying);
    } else {
        copy_attributes(copying);
        copy_text(copying);
    }
}

static void copy_foreign_element(struct copying *copying)
{
    copy_attributes(copying);
    if (is_element(copying, STR("style"))) {
        struct str css = foreign_text(copying->rest);
        copy_style(copying, css);
        copying->rest = str_skip(copying->rest, css.len);
    }
}

/* Returns whether the tag is the page's first base, and has changed the base URL. */
static bool take_base(struct copying *copying)
{
    struct relink *relink = copying->relink;
    if (copying->has_base || !is_element(copying, STR("base"))) {
        return false;
    }
    struct str href = html_tag_get(&copying->tag, STR("href"));
    copying->has_base = href.ptr != NULL;
    if (href.ptr &&
        url_parse_in(&copying->base, decode(copying, href), relink->base, relink->encoding)) {
        relink->base = &copying->base;
    }
    return copying->has_base;
}

/* Reads one tag, and the contents of its element if those are not markup. Returns false at a base,
 * since that applies to the URLs before it too. */
static bool copy_tag(struct copying *copying)
{
    struct foreign *foreign = &copying->foreign;
    struct html_tag *tag = &copying->tag;
    if (!html_tag_next(&copying->rest, foreign_language(foreign) != FOREIGN_HTML, tag)) {
        return true;
    }
    bool is_tracked =
        foreign->depth ||
        (!tag->is_end && (is_element(copying, STR("svg")) || is_element(copying, STR("math"))));
    enum foreign_language language = is_tracked ? foreign_track(foreign, tag) : FOREIGN_HTML;
    if (tag->is_end) {
        return true;
    }
    if (language != FOREIGN_HTML) {
        copy_foreign_element(copying);
    } else if (take_base(copying)) {
        return false;
    } else {
        copy_html_element(copying);
    }
    return true;
}

/* A name that shares its number with another costs a few needless looks, and nothing else. */
static void make_skipper(struct tag_skipper *skipper)
{
    struct str names = STR("plaintext a area link img image script iframe frame source video audio "
                           "track embed input object blockquote q ins del form button meta base "
                           "style title textarea xmp noembed noframes svg math");
    for (unsigned i = 0; names.ptr; i++) {
        tag_skipper_add(skipper, str_cut(&names, ' '), i % TAG_SKIPPER_MAX_NAMES);
    }
}

/* Returns false if it has to start again. With no `skipper` it reads every tag. */
static bool copy_tags(struct copying *copying, struct str html, const struct tag_skipper *skipper)
{
    struct str *rest = &copying->rest;
    *rest = copying->uncopied = html;
    copying->foreign.depth = 0;
    for (size_t at; (at = skipper ? tag_skipper_find(skipper, *rest) : 0) < rest->len;) {
        const char *candidate = rest->ptr + at;
        *rest = str_skip(*rest, tag_skipper_ends_in_text(str_head(*rest, at)) ? at : 0);
        while (rest->len && (rest->ptr <= candidate || copying->foreign.depth)) {
            if (!copy_tag(copying)) {
                return false;
            }
        }
    }
    buf_add(copying->out, copying->uncopied);
    return true;
}

/* A file has no header to name its character set. A byte order mark outranks any declaration. */
void page_copy_write(struct relink *relink, struct str html, unsigned traits, struct buf *out)
{
    struct copying copying = {.relink = relink, .traits = traits, .out = out};
    const struct url *own = relink->base;
    if (!str_is(str_of(charset_find(STR_NONE, html, true)), "UTF-8")) {
        buf_add_text(out, "\xEF\xBB\xBF");
    }
    struct tag_skipper skipper = {0};
    make_skipper(&skipper);
    bool may_skip = !presentation_may_load(html);
    size_t start = out->len;
    while (!copy_tags(&copying, html, may_skip ? &skipper : NULL)) {
        buf_truncate(out, start);
    }
    relink->base = own;
    url_clear(&copying.base);
    buf_clear(&copying.decoded);
    buf_clear(&copying.value);
}
