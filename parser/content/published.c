#include "parser/content/published.h"

#include <time.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "parser/content/byline.h"
#include "parser/content/declared.h"
#include "parser/dom/attribute.h"
#include "parser/fields/types/date.h"

enum {
    FIRST_YEAR = 1971, /* since an unset time is often shown as 1970 */
    MOST_DATE_BYTES = 100,
    MOST_READINGS = 200, /* of texts with a year, on one page */
};

#define META_NAMES                                                                                 \
    "article:published_time og:article:published_time og:published_time datePublished date "       \
    "pubdate publishdate publish_date publish-date published_date publication_date "               \
    "citation_publication_date citation_date dc.date dc.date.issued dcterms.issued "               \
    "dcterms.created dcterms.date parsely-pub-date sailthru.date"

struct search {
    struct str language;
    struct conventions_cache *cache;
    struct buf *date;
    int readings;
    bool follows_label; /* the last text spoke of another event, and gave no date */
};

/* Takes off `text` a start that fits `shape`, in which 9 stands for a digit; else returns absent.
 */
static struct str cut_shape(struct str *text, const char *shape)
{
    struct str start = str_head(*text, strlen(shape));
    for (size_t i = 0; shape[i]; i++) {
        if (i == start.len ||
            !(shape[i] == '9' ? ascii_is_digit(start.ptr[i]) : start.ptr[i] == shape[i])) {
            return STR_NONE;
        }
    }
    *text = str_skip(*text, start.len);
    return start;
}

static int number_at(struct str text, size_t at, size_t len)
{
    int64_t number = 0;
    str_to_int(str_head(str_skip(text, at), len), &number);
    return (int)number;
}

static bool is_real_day(struct str day)
{
    struct tm given = {.tm_year = number_at(day, 0, 4) - 1900,
                       .tm_mon = number_at(day, 5, 2) - 1,
                       .tm_mday = number_at(day, 8, 2)};
    struct tm real = given;
    timegm(&real);
    return number_at(day, 0, 4) >= FIRST_YEAR && real.tm_mon == given.tm_mon &&
           real.tm_mday == given.tm_mday;
}

/* Returns false if `text` is neither empty nor a zone. */
static bool add_zone(struct buf *date, struct str text)
{
    if (!text.len || str_is(text, "Z") || str_is(text, "UTC")) {
        buf_add_text(date, text.len ? "Z" : "");
        return true;
    }
    struct str hours = cut_shape(&text, text.ptr[0] == '-' ? "-99" : "+99");
    cut_shape(&text, ":");
    struct str minutes = text.len ? cut_shape(&text, "99") : STR("00");
    buf_printf(date, "%.*s:%.*s", STR_ARG(hours), STR_ARG(minutes));
    return hours.ptr && minutes.ptr && !text.len && number_at(hours, 1, 2) < 24 &&
           number_at(minutes, 0, 2) < 60;
}

/* Appends nothing unless all of `text`, which follows a day, is understood. */
static void add_time(struct buf *date, struct str text)
{
    size_t before = date->len;
    text = str_skip(text, 1);
    struct str clock = cut_shape(&text, "99:99");
    struct str seconds = cut_shape(&text, ":99");
    for (bool in_fraction = cut_shape(&text, ".9").ptr; in_fraction;) {
        in_fraction = cut_shape(&text, "9").ptr;
    }
    buf_printf(date, "T%.*s%.*s", STR_ARG(clock), STR_ARG(seconds.ptr ? seconds : STR(":00")));
    if (!clock.ptr || number_at(clock, 0, 2) > 23 || number_at(clock, 3, 2) > 59 ||
        number_at(seconds, 1, 2) > 59 || !add_zone(date, str_trim(text))) {
        buf_truncate(date, before);
    }
}

static bool has_year(struct str text)
{
    for (; text.len; text = str_skip(text, 1)) {
        if (cut_shape(&text, "1999").ptr || cut_shape(&text, "2099").ptr) {
            return true;
        }
    }
    return false;
}

static bool add_written_day(struct search *search, struct str text)
{
    struct buf json = {0};
    if (has_year(text) && search->readings++ < MOST_READINGS &&
        date_read(&json, text, conventions_find(search->cache, search->language)) &&
        is_real_day(str_skip(buf_str(&json), 1))) {
        json_text_unquote(search->date, buf_str(&json));
    }
    buf_clear(&json);
    return search->date->len > 0;
}

static bool take_text(void *ctx, struct str text)
{
    struct search *search = ctx;
    text = str_trim(text);
    struct str day = cut_shape(&text, "9999-99-99");
    if (!day.ptr) {
        return text.len <= MOST_DATE_BYTES && add_written_day(search, text);
    }
    if (is_real_day(day)) {
        buf_add(search->date, day);
        add_time(search->date, text);
    }
    return search->date->len > 0;
}

static bool take_json(void *search, struct str json)
{
    struct buf text = {0};
    bool is_taken = json_text_unquote(&text, json) && take_text(search, buf_str(&text));
    buf_clear(&text);
    return is_taken;
}

static bool take_element(struct search *search, const xmlNode *element)
{
    return take_text(search, attribute_get(element, "datetime")) ||
           take_text(search, attribute_get(element, "content")) ||
           take_text(search, attribute_get(element, "title")) ||
           (element->children && take_text(search, byline_text(element->children)));
}

static bool take_microdata(void *search, const xmlNode *node)
{
    return (attribute_has_word(node, "itemprop", "datePublished") ||
            attribute_has_word(node, "itemprop", "dateCreated")) &&
           take_element(search, node);
}

static bool is_marked_as_date(const xmlNode *node)
{
    for (int i = 0; node && i < 3; i++, node = node->parent) {
        if (byline_is_marked(node, "date Date publish Publish posted byline meta")) {
            return true;
        }
    }
    return false;
}

/* A byline may have other numbers beside the date, as in "4 May 2025 · 6 min read". */
static bool take_any_part(struct search *search, struct str text)
{
    static const char *const SEPARATORS[] = {"|", "·", "•", "—", "–", " - ", " / ", "\n"};
    size_t start = 0;
    for (size_t at = 0; at < text.len; at++) {
        for (size_t i = 0; i < COUNT_OF(SEPARATORS); i++) {
            if (at >= start && str_starts(str_skip(text, at), SEPARATORS[i])) {
                if (take_text(search, str_skip(str_head(text, at), start))) {
                    return true;
                }
                start = at + strlen(SEPARATORS[i]);
            }
        }
    }
    return take_text(search, str_skip(text, start));
}

/* Dates of other events have a label, in their own text or in the one before it. */
static bool is_of_other_event(struct search *search, const xmlNode *node)
{
    static const char *const WORDS[] = {"updated",  "modified", "edited",
                                        "reviewed", "joined",   "registered"};
    struct str text = byline_text(node);
    bool follows_label = search->follows_label;
    bool has_label = false;
    for (size_t i = 0; text.len <= MOST_DATE_BYTES && i < COUNT_OF(WORDS); i++) {
        has_label |= str_contains_nocase(text, WORDS[i]);
    }
    if (text.len) {
        search->follows_label = has_label && !has_year(text);
    }
    return follows_label || has_label;
}

static bool take_any_date(void *search, const xmlNode *node)
{
    struct str text = byline_text(node);
    return node_is(node, "time")
               ? take_element(search, node)
               : text.len <= MOST_DATE_BYTES && has_year(text) && take_any_part(search, text);
}

static bool take_first_date(void *search, const xmlNode *node)
{
    return !is_of_other_event(search, node) && take_any_date(search, node);
}

static bool take_marked(void *search, const xmlNode *node)
{
    struct str text = byline_text(node);
    return !is_of_other_event(search, node) &&
           (node_is(node, "time") ||
            (text.len <= MOST_DATE_BYTES && has_year(text) && is_marked_as_date(node->parent))) &&
           take_any_date(search, node);
}

bool published_find(xmlDocPtr doc, struct byline_places *places, struct str language,
                    struct conventions_cache *cache, struct buf *date)
{
    struct search search = {.language = language, .cache = cache, .date = date};
    return declared_in_json_ld(doc, "datePublished", take_json, &search) ||
           declared_in_meta(doc, META_NAMES, take_text, &search) ||
           byline_search(places, BYLINE_ANYWHERE, take_microdata, &search) ||
           byline_search(places, BYLINE_NEAR_TITLE, take_first_date, &search) ||
           byline_search(places, BYLINE_ANYWHERE, take_marked, &search);
}
