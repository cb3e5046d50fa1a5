#include "cli/report/learned.h"

#include <inttypes.h>

#include "cli/report/summary.h"
#include "common/core/base/mem.h"

enum {
    MOST_SHOWN = 40,
    SHORTEST_PLAIN_RUN =
        8 /* only noindex makes junk of a kind sooner; see lua/lib/traps/kinds.lua */
};

/* The words of a reason; see lua/lib/traps/junk.lua. */
struct lesson {
    char letter;
    struct str site, name, path, pages, example;
    bool matters_elsewhere; /* its parameter */
};

static struct lesson read_lesson(struct str reason)
{
    struct lesson lesson;
    str_cut(&reason, ' ');
    struct str letter = str_cut(&reason, ' ');
    lesson.letter = (char)(str_is(letter, "y") ? 'v' : letter.len ? letter.ptr[0] : 0);
    lesson.site = str_cut(&reason, ' ');
    lesson.name = str_cut(&reason, ' ');
    lesson.path = str_cut(&reason, ' ');
    lesson.matters_elsewhere = str_starts(lesson.path, "~");
    lesson.path = str_skip(lesson.path, lesson.matters_elsewhere);
    lesson.pages = str_cut(&reason, ' ');
    lesson.example = reason;
    return lesson;
}

static void add_parameter(struct buf *out, const struct lesson *lesson)
{
    struct str name = lesson->name;
    struct str area = str_cut(&name, '?');
    struct str place = str_is(lesson->path, "-") ? area : lesson->path;
    bool is_everywhere = str_is(place, "*") || str_is(place, "/*");
    /* A kind of variant has only some of the links with its parameter. */
    bool is_weak = lesson->matters_elsewhere || (is_everywhere && lesson->letter == 'v');
    buf_add_text(out, is_weak ? "some links with " : "");
    if (str_ends(name, "/")) {
        buf_printf(out, "the folder after `%.*s`", STR_ARG(name));
    } else {
        buf_printf(out, "`%.*s`", STR_ARG(name));
    }
    buf_add_text(out, is_weak ? " lead to nothing new" : " makes no difference");
    if (!is_weak || !is_everywhere) {
        buf_printf(out, " on %.*s", STR_ARG(is_everywhere ? STR("any page") : place));
    }
}

/* Other pages of the kind may have been new, or may have been fetched by other URLs. */
static void add_kind(struct buf *out, const struct lesson *lesson)
{
    struct str name = lesson->name;
    bool has_one_path = lesson->letter == 'v' && !str_is(lesson->path, "-");
    buf_printf(out, "further pages like %.*s%.*s have nothing new",
               STR_ARG(has_one_path ? lesson->path : STR("")),
               STR_ARG(str_skip(name, has_one_path ? str_find(name, '?') : 0)));
}

static void add_lesson(struct buf *out, struct lesson lesson)
{
    buf_printf(out, "%.*s: ", STR_ARG(lesson.site));
    bool has_view = str_find(lesson.name, '=') < lesson.name.len;
    switch (lesson.letter == 'v' && has_view ? 'a' : lesson.letter) {
    case 'v':
    case 'x':
        add_parameter(out, &lesson);
        break;
    case 'c':
        buf_printf(out, "empty pages lead on and on, as far as the cap on %.*s",
                   STR_ARG(lesson.name));
        break;
    case 'e':
        buf_printf(out, "the series %.*s has run into empty pages or copies", STR_ARG(lesson.name));
        break;
    case 'E':
    case 'd':
        buf_printf(out, "the calendar %.*s has run into empty dates", STR_ARG(lesson.name));
        break;
    default:
        add_kind(out, &lesson);
    }
}

void learned_add_lesson(struct buf *out, struct str reason)
{
    add_lesson(out, read_lesson(reason));
}

void learned_add_evidence(struct buf *out, struct str reason)
{
    struct lesson lesson = read_lesson(reason);
    if (lesson.letter == 'c') {
        buf_add_text(out, "the page that has the link has nothing that other pages lack");
        return;
    }
    int64_t pages = 0;
    str_to_int(lesson.pages, &pages);
    buf_printf(
        out, "%" PRId64 " pages %s, the last of them %.*s", pages,
        lesson.letter == 'x' ? "had the same content as another whose URL differs only in that"
        : pages < SHORTEST_PLAIN_RUN
            ? "in a row had nothing new or were marked noindex, unlike the pages that led to them"
            : "in a row had no new text or links",
        STR_ARG(lesson.example));
}

/* Removes the lesson from `lessons`, and returns how many links it had. */
static int64_t take_count(json_t *lessons, const struct buf *text)
{
    int64_t count = json_integer_value(json_object_get(lessons, buf_text(text)));
    json_object_del(lessons, buf_text(text));
    return count;
}

/* A parameter may turn out to matter after its first links were put off. The weaker claim then
 * stands for those too. */
void learned_count(json_t *lessons, struct str reason, int64_t count)
{
    struct lesson lesson = read_lesson(reason);
    bool is_weak = lesson.matters_elsewhere;
    struct buf strong = {0};
    struct buf weak = {0};
    lesson.matters_elsewhere = false;
    add_lesson(&strong, lesson);
    lesson.matters_elsewhere = true;
    add_lesson(&weak, lesson);
    is_weak |= json_object_get(lessons, buf_text(&weak)) != NULL;
    count += take_count(lessons, &strong) + take_count(lessons, &weak);
    json_object_set_new(lessons, buf_text(is_weak ? &weak : &strong), json_integer(count));
    buf_clear(&strong);
    buf_clear(&weak);
}

struct row {
    const char *lesson;
    int64_t links;
};

static int by_links(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    return a->links == b->links ? strcmp(a->lesson, b->lesson) : a->links < b->links ? 1 : -1;
}

void learned_summarize(struct buf *out, json_t *lessons)
{
    struct row *rows = mem_resize(NULL, json_object_size(lessons) + 1, sizeof *rows);
    size_t count = 0;
    const char *lesson;
    json_t *links;
    json_object_foreach (lessons, lesson, links) {
        rows[count++] = (struct row){lesson, json_integer_value(links)};
    }
    qsort(rows, count, sizeof *rows, by_links);
    for (size_t i = 0; i < count && i < MOST_SHOWN; i++) {
        summary_add_row(out, i ? "" : "learned", "%s: %" PRId64 " link%s put off", rows[i].lesson,
                        rows[i].links, rows[i].links == 1 ? "" : "s");
    }
    if (count > MOST_SHOWN) {
        summary_add_row(out, "", "and %zu more; trawl export --deferred lists their links",
                        count - MOST_SHOWN);
    }
    if (count) {
        summary_add_row(out, "",
                        "trawl why URL shows the evidence; to overrule it, give such a link as a "
                        "seed, or add --learn-traps off for all");
    }
    free(rows);
}
