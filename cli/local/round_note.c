#include "cli/local/round_note.h"

#include <time.h>

#include "common/core/base/json_text.h"

enum {
    RECENT_MS = 20 * 3600 * 1000 /* less than the time between the runs of a daily schedule */
};

static int64_t now_ms(void)
{
    return (int64_t)time(NULL) * 1000;
}

struct round_note round_note_read(const struct crawl_dir *dir, int64_t round)
{
    struct buf text = {0};
    crawl_dir_read(dir, "last-round", &text);
    struct str json = buf_str(&text);
    struct round_note note = {json_text_int(json_text_get(json, "round")),
                              json_text_int(json_text_get(json, "written_ms")),
                              json_text_int(json_text_get(json, "is_undelivered")),
                              json_text_int(json_text_get(json, "is_incomplete")),
                              json_text_int(json_text_get(json, "is_given_up"))};
    buf_clear(&text);
    return note.round == round ? note : (struct round_note){0};
}

bool round_note_is_recent(const struct round_note *note)
{
    return now_ms() - note->written_ms < RECENT_MS;
}

bool round_note_write(const struct crawl_dir *dir, struct round_note note, struct error *err)
{
    struct buf json = {0};
    buf_add_char(&json, '{');
    json_text_put_int(&json, "round", note.round);
    json_text_put_int(&json, "written_ms", now_ms());
    json_text_put_int(&json, "is_undelivered", note.is_undelivered);
    json_text_put_int(&json, "is_incomplete", note.is_incomplete);
    json_text_put_int(&json, "is_given_up", note.is_given_up);
    buf_add_text(&json, "}\n");
    bool ok = crawl_dir_write(
        dir, "last-round",
        note.is_undelivered || note.is_incomplete || note.is_given_up ? buf_str(&json) : STR_NONE,
        err);
    buf_clear(&json);
    return ok;
}
