#include "common/core/job/exchange.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"

enum {
    FULL_CHUNK_BYTES = 256 << 10
};

struct line {
    struct str text;
    int64_t priority;
};

void exchange_clear(struct exchange *exchange)
{
    for (size_t i = 0; i < exchange->site_count; i++) {
        buf_clear(&exchange->sites[i].refill);
    }
    free(exchange->sites);
    buf_clear(&exchange->links);
    *exchange = (struct exchange){0};
}

/* Lines of one priority stay in the order that they have in memory. */
static int by_priority(const void *left, const void *right)
{
    const struct line *a = left;
    const struct line *b = right;
    if (a->priority != b->priority) {
        return a->priority > b->priority ? -1 : 1;
    }
    return a->text.ptr < b->text.ptr ? -1 : 1;
}

/* Writes a chunk of the first lines. Returns how many it has. */
static size_t write_chunk(struct buf *json, struct str site, const struct line *lines, size_t most)
{
    struct buf text = {0};
    size_t count = 0;
    for (; count < most && lines[count].priority == lines->priority && text.len < FULL_CHUNK_BYTES;
         count++) {
        buf_add(&text, lines[count].text);
        buf_add_char(&text, '\n');
    }
    json_text_next(json);
    buf_add_char(json, '[');
    json_text_string(json, site);
    buf_printf(json, ",%lld,%zu,", (long long)lines->priority, count);
    json_text_string(json, buf_str(&text));
    buf_add_char(json, ']');
    buf_clear(&text);
    return count;
}

static void write_site(struct buf *json, const struct exchange_site *site, size_t chunk_size)
{
    struct line *lines = NULL;
    size_t count = 0;
    size_t capacity = 0;
    for (struct str rest = site->lines; rest.len; count++) {
        struct str text = str_cut(&rest, '\n');
        lines = mem_grow(lines, &capacity, count, sizeof *lines);
        lines[count] = (struct line){text, json_text_int(str_head(text, str_find(text, ' ')))};
    }
    if (count) {
        qsort(lines, count, sizeof *lines, by_priority);
    }
    for (size_t at = 0; at < count;) {
        at += write_chunk(json, site->site, lines + at,
                          count - at < chunk_size ? count - at : chunk_size);
    }
    free(lines);
}

void exchange_write_chunks(const struct exchange *exchange, struct buf *json)
{
    buf_add_char(json, '[');
    for (size_t i = 0; i < exchange->site_count; i++) {
        write_site(json, &exchange->sites[i], (size_t)exchange->chunk_size);
    }
    buf_add_char(json, ']');
}

struct str exchange_entry(struct str line)
{
    str_cut(&line, ' ');
    str_cut(&line, ' ');
    return line;
}
