#include "parser/traps/link_kind.h"

#include <sys/param.h>
#include <xxhash.h>

#include "common/core/base/mem.h"
#include "parser/traps/ids.h"
#include "parser/traps/query.h"
#include "parser/traps/segments.h"

enum {
    LONGEST_NAME = 100,
    SHORTEST_SUBJECT = 4,
    NEAR_PAGES = 10,
    SEVERAL_PATHS = 4
};

void link_kinds_clear(struct link_kinds *kinds)
{
    shape_clear(&kinds->page);
    shape_clear(&kinds->link);
    buf_clear(&kinds->ids);
    additions_clear(&kinds->additions);
    views_clear(&kinds->views);
    siblings_clear(&kinds->siblings);
}

void link_kinds_begin(struct link_kinds *kinds, const struct url *page, const char *kind,
                      const struct link *links, size_t count)
{
    shape_read(&kinds->page, page);
    kinds->page_letter = kind ? (enum link_kind_letter)kind[0] : LINK_KIND_NONE;
    kinds->page_digest = url_fingerprint(page);
    siblings_begin(&kinds->siblings, page, kinds->page_digest, links, count);
    kinds->additions.host = XXH3_64bits(url_origin(page).ptr, url_origin(page).len);
    buf_truncate(&kinds->ids, 0);
    ids_write_listed(&kinds->additions, &kinds->page, &kinds->ids);
    for (size_t i = 0; i < count; i++) {
        const struct url *link = &links[i].url;
        if (!url_query(link).len || !str_equal(url_host(link), url_host(page))) {
            continue;
        }
        ids_offer(&kinds->additions, kinds->page_digest, link);
        views_offer(&kinds->views, page, link);
    }
    views_learn(&kinds->views, &kinds->additions);
}

static bool is_like_page(const struct link_kinds *kinds)
{
    return str_equal(buf_str(&kinds->page.pattern), buf_str(&kinds->link.pattern));
}

/* Appends the link's first `most` folders, and a star for the rest. */
static void add_area(struct buf *name, const struct shape *link, size_t most)
{
    struct str rest = segments_folder(shape_path_pattern(link));
    for (size_t i = 0; i <= most && rest.ptr; i++) {
        buf_add(name, str_cut(&rest, '/'));
        buf_add_char(name, '/');
    }
    buf_add_char(name, '*');
}

/* A parameter that chooses a view keeps its value. `known` may be NULL, and then none does. */
static void add_parameter(struct buf *name, const struct additions *known, struct str parameter)
{
    buf_add(name, known && views_have(known, parameter) ? parameter : query_name(parameter));
}

/* A path of up to `depth` segments is kept whole, unless it would give each token a kind. */
static void add_area_and_names(struct buf *name, const struct shape *link, size_t depth,
                               const struct additions *known)
{
    if (segments_count(link->path) <= depth && !shape_ends_in_token(link)) {
        buf_add(name, shape_path_pattern(link));
    } else {
        add_area(name, link, 2);
    }
    char separator = '?';
    for (struct str rest = link->query; rest.len; separator = '&') {
        buf_add_char(name, separator);
        add_parameter(name, known, query_cut(&rest));
    }
}

static bool changes_view(const struct link_kinds *kinds, struct str parameter)
{
    return views_have(&kinds->additions, parameter) && !query_has(kinds->page.query, parameter);
}

/* Names the parameter that the link has `added`, after any other by which it changes the view. */
static void add_variant_name(struct buf *name, const struct link_kinds *kinds, struct str added)
{
    add_area(name, &kinds->link, 2);
    buf_add_char(name, '?');
    for (struct str rest = kinds->link.query; rest.len;) {
        struct str parameter = query_cut(&rest);
        if (parameter.ptr != added.ptr && changes_view(kinds, parameter)) {
            buf_add(name, parameter);
            buf_add_char(name, '&');
        }
    }
    add_parameter(name, &kinds->additions, added);
}

/* Keeps the first folder and the last two segments, and has a star for each one between. */
static void add_series_name(struct buf *name, const struct shape *link)
{
    struct str path = segments_trim(shape_path_pattern(link));
    struct str folders = segments_folder(segments_folder(path));
    if (link->parameters) {
        add_area_and_names(name, link, 1, NULL);
        return;
    }
    struct str rest = str_skip(folders, 1);
    for (size_t i = 0; rest.len; i++) {
        struct str folder = str_cut(&rest, '/');
        buf_add_char(name, '/');
        buf_add(name, i ? STR("*") : folder);
    }
    buf_add(name, str_skip(path, folders.len));
}

static bool turns_page(const struct link_kinds *kinds, struct str parameter)
{
    static const char *const NAMES[] = {"p", "pg", "start", "offset", "ofs", "skip", "seite"};
    struct str name = query_name(parameter);
    int64_t number;
    int64_t before;
    if (!str_to_int(query_value(parameter), &number)) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (str_is_nocase(name, NAMES[i])) {
            return true;
        }
    }
    bool is_size = str_contains_nocase(name, "perpag") || str_contains_nocase(name, "per_pag") ||
                   str_contains_nocase(name, "size");
    return (str_contains_nocase(name, "pag") && !is_size) ||
           (str_to_int(query_value(query_find(kinds->page.query, name)), &before) &&
            (kinds->link.parameters == 1 ||
             (before >= 0 && number >= 0 && llabs(number - before) <= NEAR_PAGES)));
}

/* A parameter that stands alone may be a real page's, though it was first met in a combination. */
static bool repeats_parameter(struct link_kinds *kinds, struct str parameter)
{
    struct str link = buf_str(&kinds->link.text);
    return kinds->link.parameters == 1
               ? additions_repeat(&kinds->additions, ALONE, parameter, link)
               : additions_have(&kinds->additions, ALONE, parameter) ||
                     additions_repeat(&kinds->additions, AMONG_OTHERS, parameter, link);
}

/* For a link that seems to turn the page. One that drops its page's id is no page of that thing. */
static bool may_be_alias(const struct link_kinds *kinds)
{
    struct str rest = kinds->page.query;
    int64_t id;
    return kinds->link.parameters == 1 && str_is(query_name(kinds->link.query), "p") &&
           !query_find(rest, STR("p")).ptr && str_to_int(query_value(query_cut(&rest)), &id);
}

/* Whether other things' pages have changed the parameter to that value too. The shapes of things
 * whose ids are tokens do not tell them apart. */
static bool repeats_change(struct link_kinds *kinds, struct str parameter)
{
    struct str tokens = buf_str(&kinds->link.tokens);
    return kinds->ids.len && tokens.len && str_equal(tokens, buf_str(&kinds->page.tokens)) &&
           query_find(kinds->page.query, query_name(parameter)).ptr &&
           additions_repeat(&kinds->additions, CHANGED_BY_THINGS, parameter, tokens);
}

/* For a link with its page's path. Of the parameters that it adds or changes, a page's number is
 * the last to be blamed. */
static enum link_kind_letter sort_by_query(struct link_kinds *kinds, struct buf *name)
{
    const struct shape *link = &kinds->link;
    struct str added = STR_NONE;
    struct str parameter = STR_NONE;
    bool is_step = false;
    for (struct str rest = link->query; rest.len;) {
        parameter = query_cut(&rest);
        if (!query_has(kinds->page.query, parameter)) {
            bool turns = turns_page(kinds, parameter);
            is_step |= turns;
            added = turns ? added : parameter;
        }
    }
    if (is_step && !added.ptr) {
        add_series_name(name, link);
        return may_be_alias(kinds) ? LINK_KIND_ALIAS : LINK_KIND_STEP;
    }
    if (!added.ptr && link->parameters > 1 && link->parameters < kinds->page.parameters) {
        added = parameter; /* It only removes one. */
    }
    bool is_first =
        !added.ptr || !(repeats_parameter(kinds, added) || repeats_change(kinds, added));
    if (is_first && (!added.ptr || query_find(kinds->page.query, query_name(added)).ptr)) {
        return LINK_KIND_NONE;
    }
    add_variant_name(name, kinds, added);
    return is_first ? LINK_KIND_FIRST_VARIANT : LINK_KIND_VARIANT;
}

/* A filter, or a link that nests, turns up at one depth after another. A page's own parts do not.
 */
static bool has_many_depths(struct link_kinds *kinds, struct str added)
{
    size_t depth = segments_count(kinds->link.path);
    if (additions_repeat(&kinds->additions, DEPTH_OF_SEGMENTS, added,
                         (struct str){(const char *)&depth, sizeof depth})) {
        additions_count(&kinds->additions, SEGMENTS_AT_MANY_DEPTHS, added, 1);
    }
    return additions_reach(&kinds->additions, SEGMENTS_AT_MANY_DEPTHS, added, 1);
}

static enum link_kind_letter sort_by_path(struct link_kinds *kinds, struct buf *name)
{
    const struct shape *link = &kinds->link;
    if (is_like_page(kinds)) {
        add_series_name(name, link);
        return LINK_KIND_STEP;
    }
    if (segments_combine(kinds->page.path, link->path)) {
        add_area(name, link, 1);
        buf_add_text(name, "+*");
        return LINK_KIND_NESTED;
    }
    struct str added = segments_added(kinds->page.path, link->path);
    if (!added.len && kinds->page_letter && !link->parameters) {
        added = segments_changed(kinds->page.path, link->path);
    }
    if (!added.len) {
        return LINK_KIND_NONE;
    }
    bool is_again = additions_repeat(
        &kinds->additions, link->parameters || link->tokens.len ? SEGMENTS_WITH_QUERY : SEGMENTS,
        added, link->path);
    bool is_pooled = has_many_depths(kinds, added);
    if (str_is(segments_last(shape_path_pattern(link)), "/#") &&
        ascii_is_digit(added.ptr[added.len - 1]) &&
        (is_again || str_contains_nocase(added, "pag"))) {
        add_series_name(name, link);
        return LINK_KIND_STEP;
    }
    if (is_again && is_pooled) {
        add_area(name, link, 1);
        buf_add_text(name, "/*");
    } else if (is_again) {
        buf_add_text(name, "/*");
        buf_add(name, added);
    }
    return is_again ? LINK_KIND_NESTED : LINK_KIND_NONE;
}

/* Whether a value of the link's query is `subject`, or has it if that is a path. */
static bool names_subject(const struct shape *link, struct str subject)
{
    struct buf wanted = {0};
    struct buf value = {0};
    bool does = false;
    url_add_decoded(&wanted, subject);
    bool is_path = str_find(buf_str(&wanted), '/') < wanted.len;
    for (struct str rest = link->query; wanted.len >= SHORTEST_SUBJECT && rest.len && !does;) {
        buf_truncate(&value, 0);
        url_add_decoded(&value, query_value(query_cut(&rest)));
        does = is_path ? memmem(buf_text(&value), value.len, wanted.ptr, wanted.len) != NULL
                       : str_equal(buf_str(&value), buf_str(&wanted));
    }
    buf_clear(&wanted);
    buf_clear(&value);
    return does;
}

/* A link that only carries a parameter along, such as a language, does not name its page. */
static bool names_page(const struct link_kinds *kinds)
{
    const struct shape *page = &kinds->page;
    struct str rest = page->query;
    struct str first = query_cut(&rest);
    if (names_subject(&kinds->link, segments_trim(page->path))) {
        return true;
    }
    return page->parameters ? !query_has(kinds->link.query, first) &&
                                  names_subject(&kinds->link, query_value(first))
                            : names_subject(&kinds->link, str_skip(segments_last(page->path), 1));
}

static bool has_no_own_parameter(const struct link_kinds *kinds)
{
    for (struct str rest = kinds->link.query; rest.len;) {
        if (!query_has(kinds->page.query, query_cut(&rest))) {
            return false;
        }
    }
    return true;
}

/* Whether the link only carries its page's parameters to a path that is known without them. A
 * parameter that several such paths have had is no thing's id, so the first link that carries it to
 * any other path makes that path known. */
static bool carries_query(struct link_kinds *kinds)
{
    const struct shape *link = &kinds->link;
    struct additions *additions = &kinds->additions;
    struct str name = query_name(link->query);
    if (!link->parameters || !has_no_own_parameter(kinds)) {
        return false;
    }
    if (additions_reach(additions, PLAIN_PATHS, link->path, 1)) {
        additions_count_distinct(additions, CARRIED, name, link->path, SEVERAL_PATHS);
        return true;
    }
    return additions_reach(additions, CARRIED, name, SEVERAL_PATHS) &&
           additions_repeat(additions, CARRIED, link->path, link->query);
}

struct str link_kinds_subject(const struct link_kinds *kinds)
{
    const struct shape *link = &kinds->link;
    bool is_carried =
        link->parameters && has_no_own_parameter(kinds) &&
        additions_reach(&kinds->additions, CARRIED, query_name(link->query), SEVERAL_PATHS);
    return is_carried ? link->path : buf_str(&link->text);
}

static bool chooses_view(const struct link_kinds *kinds)
{
    bool does = false;
    for (struct str rest = kinds->link.query; rest.len && !does;) {
        does = changes_view(kinds, query_cut(&rest));
    }
    return does;
}

/* Whether a link that seems to be a new variant of its page has other tokens. Its shape is then new
 * only once, though each of a thousand commits may have such a link. */
static bool leaves_thing(const struct link_kinds *kinds, enum link_kind_letter letter)
{
    return letter == LINK_KIND_FIRST_VARIANT && kinds->page.tokens.len &&
           !str_equal(buf_str(&kinds->page.tokens), buf_str(&kinds->link.tokens));
}

static enum link_kind_letter sort(struct link_kinds *kinds, const struct link *found,
                                  struct buf *name)
{
    const struct url *url = &found->url;
    const struct shape *link = &kinds->link;
    if (link->is_dated) {
        buf_add(name, buf_str(&link->pattern));
        return is_like_page(kinds) ? LINK_KIND_DATED_STEP : LINK_KIND_DATE;
    }
    struct str versions =
        has_no_own_parameter(kinds) ? ids_find_version(&kinds->additions, link, url) : STR_NONE;
    if (versions.len) {
        buf_printf(name, "%.*s*", STR_ARG(versions));
        return LINK_KIND_VERSION;
    }
    bool has_own_path = str_equal(kinds->page.path, link->path);
    size_t start = name->len;
    enum link_kind_letter letter = has_own_path ? sort_by_query(kinds, name) : LINK_KIND_NONE;
    bool is_action = url_query(url).len && (!letter || leaves_thing(kinds, letter)) &&
                     ids_choose_view(&kinds->additions, kinds->page_digest, link, url);
    if ((is_action || (letter == LINK_KIND_VARIANT && chooses_view(kinds))) &&
        views_is_titled(&kinds->additions, found)) {
        buf_truncate(name, start);
        add_area_and_names(name, link, 1, NULL);
        return LINK_KIND_THING;
    }
    if (!url_query(url).len) {
        additions_count(&kinds->additions, PLAIN_PATHS, link->path, 1);
    } else if (is_action || (!has_own_path && carries_query(kinds))) {
        buf_truncate(name, start);
        add_area_and_names(name, link, 2, &kinds->additions);
        return LINK_KIND_ACTION;
    }
    letter = has_own_path ? letter : sort_by_path(kinds, name);
    /* A step from an action counts as that action. But a real page under another session's token
     * passes for an action too, and may be the first to show the next page. */
    if (letter == LINK_KIND_STEP && kinds->page_letter == LINK_KIND_ACTION && link->tokens.len &&
        !ids_differ_only(&kinds->additions, link, url)) {
        return LINK_KIND_THING;
    }
    if (letter || !(link->parameters || link->tokens.len)) {
        return letter;
    }
    add_area_and_names(name, link, 1, &kinds->additions);
    if (names_page(kinds)) {
        return LINK_KIND_ACTION;
    }
    bool is_view =
        views_have(&kinds->additions, link->query) && !views_is_titled(&kinds->additions, found);
    return link->parameters > 1 || is_view ? LINK_KIND_QUERY : LINK_KIND_THING;
}

/* A thing's own link gets a kind too, so that its page is studied, and its views can be compared
 * with it. `out` has the name for `letter` from `start` on. */
static enum link_kind_letter sort_by_siblings(struct link_kinds *kinds, const struct link *link,
                                              enum link_kind_letter letter, struct buf *out,
                                              size_t start)
{
    static const enum link_kind_letter LETTERS[] = {
        [SIBLING_OF_PAGE] = LINK_KIND_VIEW,
        [SIBLING_IN_ROW] = LINK_KIND_ROW_VIEW,
        [SIBLING_THING] = LINK_KIND_THING,
    };
    enum sibling_role role = siblings_find_role(&kinds->siblings, &kinds->additions, link);
    if (role) {
        buf_truncate(out, start);
        buf_add(out, buf_str(&kinds->siblings.name));
    }
    return role ? LETTERS[role] : letter;
}

enum link_kind_letter link_kinds_sort(struct link_kinds *kinds, const struct link *link,
                                      struct buf *out)
{
    size_t start = out->len;
    shape_read(&kinds->link, &link->url);
    if (!str_equal(kinds->page.path, kinds->link.path) || kinds->link.tokens.len) {
        ids_note_row(&kinds->additions, kinds->page_digest, &kinds->link);
    }
    buf_add_char(out, ' ');
    enum link_kind_letter letter = sort(kinds, link, out);
    if (!letter || letter == LINK_KIND_THING) {
        letter = sort_by_siblings(kinds, link, letter, out, start + 1);
    }
    out->ptr[start] = (char)letter;
    buf_truncate(out, letter ? MIN(out->len, start + LONGEST_NAME) : start);
    return letter;
}
