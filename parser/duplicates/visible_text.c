#include "parser/duplicates/visible_text.h"

#include "common/core/base/mem.h"
#include "common/core/base/token.h"
#include "common/core/http/html_tag.h"

enum role {
    BLOCK,
    INLINE,
    LINK,
    AROUND,
    SOURCE,
    HIDDEN,
    SCRIPT,
    LINES,
    FORM,
    EDITOR
};

#define ROLE(name, role)                                                                           \
    {                                                                                              \
        {name, sizeof(name) - 1}, role                                                             \
    }

/* Any other element is a block. A table's row is one line, so that its cells are read together. */
static const struct {
    struct str name;
    enum role role;
} ROLES[] = {
    ROLE("a", LINK),        ROLE("span", INLINE),  ROLE("td", INLINE),       ROLE("code", INLINE),
    ROLE("b", INLINE),      ROLE("i", INLINE),     ROLE("em", INLINE),       ROLE("strong", INLINE),
    ROLE("th", INLINE),     ROLE("small", INLINE), ROLE("time", INLINE),     ROLE("img", SOURCE),
    ROLE("nav", AROUND),    ROLE("aside", AROUND), ROLE("footer", AROUND),   ROLE("script", SCRIPT),
    ROLE("pre", LINES),     ROLE("style", HIDDEN), ROLE("iframe", SOURCE),   ROLE("video", SOURCE),
    ROLE("source", SOURCE), ROLE("form", FORM),    ROLE("textarea", EDITOR),
};

struct reading {
    struct visible_text *visible;
    struct buf *line; /* the buffer whose last line has not ended, or NULL */
    bool keeps_lines, is_in_form;
    size_t around; /* how many such elements are open */
};

static enum role role_of(struct str name)
{
    for (size_t i = 0; i < COUNT_OF(ROLES); i++) {
        if (html_tag_name_is(name, ROLES[i].name)) {
            return ROLES[i].role;
        }
    }
    return BLOCK;
}

static void end_line(struct reading *reading)
{
    if (reading->line) {
        buf_add_char(reading->line, '\n');
    }
    reading->line = NULL;
}

static void add_text(struct reading *reading, struct str text)
{
    text = str_trim(text);
    if (!text.len) {
        return;
    }
    reading->line = reading->around ? &reading->visible->around : &reading->visible->text;
    char *to = buf_reserve(reading->line, text.len + 1);
    for (size_t i = 0; i < text.len; i++) {
        to[i] = (char)(text.ptr[i] == '\n' && !reading->keeps_lines ? ' ' : text.ptr[i]);
    }
    to[text.len] = ' ';
    buf_commit(reading->line, text.len + 1);
}

/* Leaves out a query's tokens, such as a session's or a cache's. */
static void add_address(struct buf *lines, struct str address)
{
    buf_add(lines, str_cut(&address, '?'));
    while (address.ptr) {
        struct str parameter = str_cut(&address, '&');
        buf_add(lines, token_is_in(parameter) ? STR_NONE : parameter);
    }
    buf_add_char(lines, '\n');
}

/* What a form offers for editing, such as a quoted post, is another page's content. */
static bool is_for_editing(const struct reading *reading, const struct html_tag *tag)
{
    return reading->is_in_form && !html_tag_get(tag, STR("readonly")).ptr;
}

static void read_start_tag(struct reading *reading, enum role role, const struct html_tag *tag,
                           struct str *rest)
{
    struct visible_text *visible = reading->visible;
    if (role == LINK) {
        add_address(&visible->hrefs, html_tag_get(tag, STR("href")));
    } else if (role == AROUND) {
        reading->around++;
    } else if (role == SOURCE && !reading->around) {
        add_address(&visible->sources, html_tag_get(tag, STR("src")));
    } else if (role == SCRIPT) {
        struct str script = html_tag_cut_script(rest);
        bool is_data = str_is(html_tag_get(tag, STR("type")), "application/json");
        buf_add(&visible->sources, is_data ? script : STR_NONE);
    } else if (role == HIDDEN || (role == EDITOR && is_for_editing(reading, tag))) {
        html_tag_cut_text(rest, tag->name);
    }
}

static void read_tag(struct reading *reading, const struct html_tag *tag, struct str *rest)
{
    enum role role = role_of(tag->name);
    if (role != INLINE) {
        end_line(reading);
    }
    if (role == LINES) {
        reading->keeps_lines = !tag->is_end;
    } else if (role == FORM) {
        reading->is_in_form = !tag->is_end;
    } else if (!tag->is_end) {
        read_start_tag(reading, role, tag, rest);
    } else if (role == AROUND && reading->around) {
        reading->around--;
    }
}

static struct str skip_past(struct str text, struct str end)
{
    const char *at = memmem(text.ptr, text.len, end.ptr, end.len);
    return str_skip(text, at ? (size_t)(at - text.ptr) + end.len : text.len);
}

static bool begins_tag(struct str text)
{
    struct str name = str_skip(text, str_starts(text, "</") ? 2 : 1);
    return text.ptr[0] == '<' && name.len && ascii_is_alpha(name.ptr[0]);
}

void visible_text_clear(struct visible_text *visible)
{
    buf_clear(&visible->text);
    buf_clear(&visible->around);
    buf_clear(&visible->sources);
    buf_clear(&visible->hrefs);
}

void visible_text_read(struct visible_text *visible, struct str html)
{
    struct reading reading = {.visible = visible};
    struct html_tag tag;
    buf_truncate(&visible->text, 0);
    buf_truncate(&visible->around, 0);
    buf_truncate(&visible->sources, 0);
    buf_truncate(&visible->hrefs, 0);
    for (struct str rest = html; rest.len;) {
        if (begins_tag(rest)) {
            if (!html_tag_next(&rest, false, &tag)) {
                break;
            }
            read_tag(&reading, &tag, &rest);
        } else if (str_starts(rest, "<!") || str_starts(rest, "<?")) {
            rest = skip_past(rest, str_starts(rest, "<!--") ? STR("-->") : STR(">"));
        } else {
            size_t len = 1 + str_find(str_skip(rest, 1), '<');
            add_text(&reading, str_head(rest, len));
            rest = str_skip(rest, len);
        }
    }
    end_line(&reading);
    if (reading.around) { /* An end tag is missing, so the content may lie within. */
        buf_add(&visible->text, buf_str(&visible->around));
    }
}
