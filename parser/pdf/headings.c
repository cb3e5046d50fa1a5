#include "parser/pdf/headings.h"

#include <sys/param.h>

#include "common/core/base/mem.h"
#include "parser/pdf/letters.h"

enum {
    MOST_LINES = 3,
    LONGEST_HEADING = 160, /* in characters, as are the next two */
    LONGEST_BOLD_HEADING = 80,
    LONGEST_TITLE = 300,
    LARGEST_SIZE = 255,
    DEEPEST_LEVEL = 6
};

static int size_of(const struct passage *passage)
{
    return MIN(passage->first->place.size, LARGEST_SIZE);
}

/* Text that runs up or down the page, such as an archive's stamp, has no width. */
static bool may_be_title(const struct passage *passage)
{
    const struct placement *place = &passage->first->place;
    struct str text = buf_str(&passage->text);
    return passage->kind != PASSAGE_CODE && passage->kind != PASSAGE_BULLETED &&
           place->right > place->left && letters_count(text) > 1 &&
           letters_have_any(text, uc_is_alpha);
}

static bool is_heading(const struct passage *passage, const struct passage *next, int body_size)
{
    struct str text = buf_str(&passage->text);
    size_t length = letters_count(text);
    if (!may_be_title(passage) || passage->kind == PASSAGE_ROW || length > LONGEST_HEADING ||
        passage->line_count > MOST_LINES || strchr(".,;", text.ptr[text.len - 1])) {
        return false;
    }
    int size = size_of(passage);
    bool is_bold = passage->first->place.is_bold && passage->last->place.is_bold;
    bool heads_body = next && !layout_is_larger(size_of(next), body_size);
    if (layout_is_larger(size, body_size)) {
        /* The authors beneath a title are set a little larger too. */
        return is_bold || size * 3 >= body_size * 4 || (heads_body && !next->first->place.is_bold);
    }
    return is_bold && size >= body_size && length <= LONGEST_BOLD_HEADING && heads_body &&
           !str_ends(text, ":") && !next->first->place.is_bold;
}

/* A size that is used only once, as on a cover, does not push the levels of smaller ones down. */
static void set_levels(struct passages *passages, const size_t *counts_by_size)
{
    int levels[LARGEST_SIZE + 1];
    int level = 1;
    for (int size = LARGEST_SIZE; size >= 0; size--) {
        levels[size] = MIN(level, DEEPEST_LEVEL);
        level += counts_by_size[size] > (level > 1);
    }
    for (size_t i = 0; i < passages->count; i++) {
        passages->items[i].level = levels[size_of(&passages->items[i])];
    }
}

void headings_mark(struct passages *passages, const struct layout *layout)
{
    size_t counts_by_size[LARGEST_SIZE + 1] = {0};
    for (size_t i = 0; i < passages->count; i++) {
        struct passage *passage = &passages->items[i];
        if (is_heading(passage, i + 1 < passages->count ? passage + 1 : NULL, layout->body_size)) {
            passage->kind = PASSAGE_HEADING;
            counts_by_size[size_of(passage)]++;
        }
    }
    set_levels(passages, counts_by_size);
}

static bool is_file_name(struct str title)
{
    static const char *const ENDINGS[] = {".pdf", ".doc",  ".docx", ".odt",  ".rtf", ".txt",
                                          ".ppt", ".pptx", ".xls",  ".xlsx", ".tex", ".dvi",
                                          ".ps",  ".eps",  ".indd", ".qxd",  ".qxp", ".fm",
                                          ".cdr", ".htm",  ".html", ".tif",  ".jpg", ".png"};
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        size_t len = MIN(strlen(ENDINGS[i]), title.len);
        if (str_is_nocase(str_skip(title, title.len - len), ENDINGS[i])) {
            return true;
        }
    }
    bool is_one_word = str_find(title, ' ') == title.len;
    return str_starts(title, "Microsoft Word - ") || str_starts(title, "Microsoft PowerPoint - ") ||
           str_starts(str_skip(title, 1), ":\\") ||
           (is_one_word && (str_find(title, '_') < title.len || str_find(title, '/') < title.len));
}

/* What programs call a document that its author has not named, perhaps with a number. */
static bool is_placeholder(struct str title)
{
    static const char *const NAMES[] = {"untitled",     "untitled document",
                                        "unknown",      "no title",
                                        "title",        "document",
                                        "slide",        "layout",
                                        "presentation", "powerpoint presentation",
                                        "book",         "(anonymous)",
                                        "dokument",     "unbenannt",
                                        "sans titre",   "about:blank"};
    while (title.len && strchr("0123456789 -", title.ptr[title.len - 1])) {
        title.len--;
    }
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (str_is_nocase(title, NAMES[i])) {
            return true;
        }
    }
    return !letters_have_any(title, uc_is_alpha);
}

/* The first passage in the largest type. Where all is in one type, that is only the beginning of
 * the text, and is cut to a line. */
static struct str find_shown_title(const struct passages *passages)
{
    const struct passage *best = NULL;
    for (size_t i = 0; i < passages->count; i++) {
        const struct passage *passage = &passages->items[i];
        if (best && passage->first->place.page != best->first->place.page) {
            break;
        }
        if (may_be_title(passage) && (!best || size_of(passage) > size_of(best))) {
            best = passage;
        }
    }
    struct str text = best ? buf_str(&best->text) : STR("");
    if (best && best->kind != PASSAGE_HEADING && letters_count(text) > LONGEST_BOLD_HEADING) {
        const char *space = memrchr(text.ptr, ' ', LONGEST_BOLD_HEADING);
        text.len = space ? (size_t)(space - text.ptr) : text.len;
    }
    return text;
}

void headings_add_title(struct buf *out, struct str declared, const struct passages *passages)
{
    declared = str_trim(declared);
    struct str title =
        is_file_name(declared) || is_placeholder(declared) ? find_shown_title(passages) : declared;
    struct str rest = title;
    for (int i = 0; i < LONGEST_TITLE && rest.len; i++) {
        letters_take(&rest);
    }
    size_t start = out->len;
    letters_add(out, str_head(title, title.len - rest.len), LETTERS_SINGLE_SPACES);
    for (size_t i = start; i < out->len; i++) {
        out->ptr[i] = (char)(out->ptr[i] == '\t' ? ' ' : out->ptr[i]);
    }
}
