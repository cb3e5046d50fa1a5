/* An XML parser would refuse much of what pdftohtml writes, since it nests <b> and <a> wrongly and
 * passes control characters on. Its few tags are simple enough to be read here. */
#include "parser/pdf/runs.h"

#include <sys/param.h>

#include "common/core/base/mem.h"
#include "common/core/base/text.h"

enum {
    LARGEST_NUMBER = 20000
};

struct font {
    int size;
    bool is_bold, is_monospaced;
};

struct reading {
    struct font *fonts; /* by id */
    size_t font_count, font_capacity;
    struct placement place;
    struct buf text;
};

/* pdftohtml tells nothing more of a font than its name, and whether that has "Bold" in it. */
static const char *const BOLD_NAMES[] = {"Bold",  "Black", "Heavy", "Demi", "-Medi", "CMBX",
                                         "CMB10", "SFBX",  "SSBX",  "SFSX", NULL};
static const char *const MONOSPACED_NAMES[] = {
    "Mono", "Courier", "NimbusMon", "Consol", "Menlo", "Monaco", "Typewriter", "CodePro",
    "CMTT", "CMSLTT",  "CMITT",     "SFTT",   "txtt",  "t1xtt",  "Cursor",     NULL};

static const struct {
    const char *entity, *text;
} ENTITIES[] = {{"&amp;", "&"},   {"&lt;", "<"},   {"&gt;", ">"},
                {"&quot;", "\""}, {"&#34;", "\""}, {"&#160;", " "}};

static struct str attribute(struct str tag, const char *name)
{
    for (str_cut(&tag, ' '); tag.len;) {
        struct str key = str_trim(str_cut(&tag, '='));
        str_cut(&tag, '"');
        struct str value = str_cut(&tag, '"');
        if (str_is(key, name)) {
            return value;
        }
    }
    return STR("");
}

static int64_t integer(struct str tag, const char *name)
{
    int64_t value;
    return str_to_int(attribute(tag, name), &value) ? value : 0;
}

static int length(struct str tag, const char *name)
{
    int64_t value = integer(tag, name);
    return (int)MAX(0, MIN(value, LARGEST_NUMBER));
}

static bool is_named(struct str family, const char *const *names)
{
    while (*names && !(family.len && memmem(family.ptr, family.len, *names, strlen(*names)))) {
        names++;
    }
    return *names != NULL;
}

/* Ids count up from 0. The name of a font's subset begins with six arbitrary letters and a plus. */
static void read_font(struct reading *reading, struct str tag)
{
    struct str family = attribute(tag, "family");
    family = str_skip(family, str_find(family, '+') == 6 ? 7 : 0);
    reading->fonts = mem_grow(reading->fonts, &reading->font_capacity, reading->font_count,
                              sizeof *reading->fonts);
    reading->fonts[reading->font_count++] =
        (struct font){length(tag, "size"), is_named(family, BOLD_NAMES),
                      is_named(family, MONOSPACED_NAMES) && !str_starts(family, "Monotype")};
}

static void begin_run(struct reading *reading, struct str tag)
{
    struct placement *place = &reading->place;
    size_t id = (size_t)integer(tag, "font");
    struct font font = id < reading->font_count ? reading->fonts[id] : (struct font){0};
    place->left = length(tag, "left");
    place->top = length(tag, "top");
    place->right = place->left + length(tag, "width");
    place->bottom = place->top + length(tag, "height");
    /* A font that is drawn from bitmaps may declare a size of next to nothing. */
    place->size = MAX(font.size * 2 < length(tag, "height") && font.size < 6 ? length(tag, "height")
                                                                             : font.size,
                      1);
    place->is_bold = font.is_bold;
    place->is_monospaced = font.is_monospaced;
    buf_truncate(&reading->text, 0);
}

static void add_unescaped(struct buf *out, struct str text)
{
    while (text.len) {
        size_t plain = str_find(text, '&');
        text_add_utf8(out, str_head(text, plain));
        text = str_skip(text, plain);
        size_t i = 0;
        while (i < COUNT_OF(ENTITIES) && !str_starts(text, ENTITIES[i].entity)) {
            i++;
        }
        bool is_known = i < COUNT_OF(ENTITIES);
        buf_add(out, is_known ? str_of(ENTITIES[i].text) : str_head(text, 1));
        text = str_skip(text, is_known ? strlen(ENTITIES[i].entity) : 1);
    }
}

/* Takes what lies before </text>. A run is bold if all of it is. */
static void take_content(struct reading *reading, struct str *xml)
{
    bool is_in_bold = false;
    bool has_regular = false;
    for (struct str tag = STR(""); xml->len && !str_is(tag, "/text");) {
        struct str text = str_cut(xml, '<');
        add_unescaped(&reading->text, text);
        has_regular |= !is_in_bold && str_trim(text).len;
        tag = str_cut(xml, '>');
        is_in_bold = str_is(tag, "b") || (is_in_bold && !str_is(tag, "/b"));
    }
    reading->place.is_bold |= !has_regular;
}

void runs_read(struct str xml, runs_fn *on_run, void *context)
{
    struct reading reading = {0};
    for (str_cut(&xml, '<'); xml.len; str_cut(&xml, '<')) {
        struct str tag = str_cut(&xml, '>');
        if (str_starts(tag, "page ")) {
            reading.place.page++;
            reading.place.page_height = length(tag, "height");
        } else if (str_starts(tag, "fontspec ")) {
            read_font(&reading, tag);
        } else if (str_starts(tag, "text ")) {
            begin_run(&reading, tag);
            take_content(&reading, &xml);
            on_run(context, &reading.place, buf_str(&reading.text));
        }
    }
    buf_clear(&reading.text);
    free(reading.fonts);
}
