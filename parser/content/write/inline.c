#include "parser/content/write/inline.h"

#include <unictype.h>
#include <unistr.h>

#include "common/core/base/sixteen_bytes.h"
#include "parser/content/write/glyph.h"

static const char SPACE[] = " ";
static const char BREAK[] = "\\\n";

void inline_clear(struct inline_writer *inlines)
{
    buf_clear(&inlines->out);
    buf_clear(&inlines->run);
}

/* The edges of a text count as spaces, as they do in CommonMark's rules for emphasis. */
static ucs4_t first_character(struct str text)
{
    ucs4_t c = ' ';
    if (text.len) {
        u8_mbtouc(&c, (const uint8_t *)text.ptr, text.len);
    }
    return c;
}

static ucs4_t last_character(struct str text)
{
    ucs4_t c = ' ';
    u8_prev(&c, (const uint8_t *)text.ptr + text.len, (const uint8_t *)text.ptr);
    return c;
}

/* Whether asterisks between these two characters would be read as emphasis. */
static bool can_delimit(ucs4_t outside, ucs4_t inside)
{
    if (outside == '*' || uc_is_general_category(inside, UC_SEPARATOR)) {
        return false;
    }
    if (inside < 0x80 ? uc_is_alnum(inside) : uc_is_general_category(inside, UC_LETTER)) {
        return true;
    }
    return outside < 0x80 ? !uc_is_alnum(outside) : uc_is_general_category(outside, UC_PUNCTUATION);
}

/* Emphasis that cannot be expressed is left out, rather than shown as asterisks. */
static void write_run(struct inline_writer *inlines, ucs4_t next)
{
    struct str run = buf_str(&inlines->run);
    if (!run.len) {
        return;
    }
    struct str stars = {"***", (size_t)(inlines->style.emphasis + 2 * inlines->style.strong)};
    if (stars.len && !(can_delimit(last_character(buf_str(&inlines->out)), first_character(run)) &&
                       can_delimit(next, last_character(run)))) {
        stars.len = 0;
    }
    bool is_struck = inlines->style.struck;
    if (is_struck) {
        /* What is struck out must never be read as one with its neighbours. */
        ucs4_t before = last_character(buf_str(&inlines->out));
        bool is_plain = !stars.len && !inlines->style.code;
        buf_add_text(&inlines->out,
                     before != '~' && can_delimit(before, is_plain ? first_character(run) : '*')
                         ? "~~"
                         : " ~~");
    }
    buf_add(&inlines->out, stars);
    if (inlines->style.code) {
        escape_code(&inlines->out, run, inlines->context);
    } else {
        escape_text(&inlines->out, run, inlines->context);
    }
    buf_add(&inlines->out, stars);
    if (is_struck) {
        bool is_plain = !stars.len && !inlines->style.code;
        buf_add_text(&inlines->out,
                     can_delimit(next, is_plain ? last_character(run) : '*') ? "~~" : "~~ ");
    }
    buf_truncate(&inlines->run, 0);
}

void inline_end_link(struct inline_writer *inlines)
{
    if (inlines->link) {
        write_run(inlines, ']');
        buf_add_char(&inlines->out, ']');
        escape_destination(&inlines->out, inlines->link);
        inlines->link_bytes += strlen(inlines->link);
        inlines->link = inlines->style.link = NULL;
    }
}

static void open_link(struct inline_writer *inlines, const char *link)
{
    /* An exclamation mark before the bracket would make an image of it. */
    if (str_ends(buf_str(&inlines->out), "!")) {
        buf_truncate(&inlines->out, inlines->out.len - 1);
        buf_add_text(&inlines->out, "\\!");
    }
    buf_add_char(&inlines->out, '[');
    inlines->link = link;
}

/* Ends the run and begins one of `style`, whose first character is `next`. */
static void begin_run(struct inline_writer *inlines, struct style style, ucs4_t next)
{
    if (style.link != inlines->link) {
        inline_end_link(inlines);
    }
    bool opens_link = style.link != inlines->link;
    write_run(inlines, inlines->pending || opens_link ? ' ' : next);
    if (inlines->pending && inlines->out.len) {
        buf_add_text(&inlines->out, inlines->pending);
    }
    if (opens_link) {
        open_link(inlines, style.link);
    }
    inlines->pending = NULL;
    inlines->ends_code = false;
    inlines->style = style;
}

static bool same_style(struct style a, struct style b)
{
    return a.link == b.link && a.emphasis == b.emphasis && a.strong == b.strong &&
           a.struck == b.struck && a.code == b.code;
}

static void add_word(struct inline_writer *inlines, struct str word, struct style style)
{
    if (!inlines->run.len || inlines->pending == BREAK || (style.code && inlines->ends_code) ||
        !same_style(style, inlines->style)) {
        begin_run(inlines, style, first_character(word));
    } else if (inlines->pending) {
        buf_add_char(&inlines->run, ' ');
        inlines->pending = NULL;
    }
    buf_add(&inlines->run, word);
}

/* Takes the ASCII words that follow one space each, which need no care. */
static struct str take_plain_words(struct str *text)
{
    const size_t step = sizeof(sixteen_bytes);
    size_t len = 0;
    for (size_t place = step; place == step && len + step < text->len; len += place) {
        sixteen_bytes bytes = sixteen_bytes_at(text->ptr + len);
        sixteen_bytes next = sixteen_bytes_at(text->ptr + len + 1);
        place = sixteen_bytes_first(
            (sixteen_bytes)((bytes < ' ') | (bytes > '~') | ((bytes == ' ') & (next == ' '))));
    }
    /* The tests are joined without branches, since a word's end cannot be predicted. */
    for (bool after_space = false; len < text->len; len++) {
        bool is_space = text->ptr[len] == ' ';
        if (((uint8_t)(text->ptr[len] - ' ') > '~' - ' ') | (is_space & after_space)) {
            break;
        }
        after_space = is_space;
    }
    len -= len && text->ptr[len - 1] == ' ';
    struct str words = str_head(*text, len);
    *text = str_skip(*text, len);
    return words;
}

void inline_add_text(struct inline_writer *inlines, struct str text, struct style style)
{
    if (style.code) {
        style.emphasis = style.strong = false;
    }
    while (text.len) {
        if (glyph_skip_space(&text)) {
            inlines->pending = inlines->pending ? inlines->pending : SPACE;
            inlines->ends_code |= !style.code;
        } else {
            add_word(inlines, glyph_take_word(&text), style);
            buf_add(&inlines->run, take_plain_words(&text));
        }
    }
}

void inline_add_image(struct inline_writer *inlines, struct str alt, const char *url,
                      struct style style)
{
    style = (struct style){.link = style.link};
    begin_run(inlines, style, '!');
    buf_add_text(&inlines->out, "![");
    inline_add_text(inlines, str_trim(alt), style);
    write_run(inlines, ']');
    inlines->pending = NULL;
    buf_add_char(&inlines->out, ']');
    escape_destination(&inlines->out, url);
}

void inline_add_space(struct inline_writer *inlines)
{
    inlines->ends_code = true;
    inlines->pending = inlines->pending ? inlines->pending : SPACE;
}

bool inline_add_break(struct inline_writer *inlines)
{
    bool first = inlines->pending != BREAK;
    inlines->ends_code = true;
    inlines->pending = inlines->context == ESCAPE_IN_PARAGRAPH ? BREAK : SPACE;
    return first;
}

void inline_take(struct inline_writer *inlines, struct buf *out)
{
    inline_end_link(inlines);
    write_run(inlines, ' ');
    inlines->pending = NULL;
    buf_add(out, buf_str(&inlines->out));
    buf_truncate(&inlines->out, 0);
}
