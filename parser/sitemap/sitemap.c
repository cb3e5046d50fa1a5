#include "parser/sitemap/sitemap.h"

#include "common/core/base/buf.h"
#include "common/core/base/mem.h"
#include "common/core/http/inflater.h"
#include "parser/sitemap/sitemap_xml.h"

enum {
    PIECE_BYTES = 16 * 1024,
    MAX_GZIP_LAYERS = 2, /* a .gz file that the server packed again without saying so */
};

/* The body, or what one layer of gzip holds. */
struct layer {
    struct inflater *inflater; /* NULL for the body */
    struct str unread;
    size_t total;
    char piece[PIECE_BYTES];
};

struct source {
    struct layer layers[MAX_GZIP_LAYERS + 1];
    size_t top;
    bool too_long;
};

/* Inflates a layer's next piece from the layer below, which it refills in turn. Each layer has the
 * cap, because an outer one can be a bomb of members that hold nothing. */
static void refill(struct source *source, size_t level)
{
    struct layer *layer = &source->layers[level];
    struct str *below = &source->layers[level - 1].unread;
    size_t len = 0;
    while (!inflater_stopped(layer->inflater) && layer->total <= SITEMAP_MAX_BYTES) {
        len += inflater_run(layer->inflater, below, layer->piece + len, PIECE_BYTES - len);
        if (len < PIECE_BYTES && below->len == 0 && level > 1) {
            refill(source, level - 1);
        }
        if (len == PIECE_BYTES || below->len == 0) {
            break;
        }
    }
    layer->unread = (struct str){layer->piece, len};
    layer->total += len;
    source->too_long |= layer->total > SITEMAP_MAX_BYTES;
}

static struct source *source_open(struct str body)
{
    struct source *source = mem_new(sizeof *source);
    source->layers[0].unread = str_head(body, SITEMAP_MAX_BYTES);
    source->too_long = body.len > SITEMAP_MAX_BYTES;
    while (source->top < MAX_GZIP_LAYERS && inflater_is_gzip(source->layers[source->top].unread)) {
        source->layers[++source->top].inflater = inflater_new(INFLATER_GZIP);
        refill(source, source->top);
    }
    return source;
}

static void source_close(struct source *source)
{
    for (size_t level = 1; level <= source->top; level++) {
        inflater_free(source->layers[level].inflater);
    }
    free(source);
}

/* The next piece of the unpacked file; empty at its end. */
static struct str source_next(struct source *source)
{
    struct layer *layer = &source->layers[source->top];
    if (layer->unread.len == 0 && source->top > 0) {
        refill(source, source->top);
    }
    struct str piece = str_head(layer->unread, PIECE_BYTES);
    layer->unread = str_skip(layer->unread, piece.len);
    return layer->total > SITEMAP_MAX_BYTES ? STR("") : piece;
}

/* Stops the sink if the file ended for any other reason than being whole. */
static void source_report(const struct source *source, struct sitemap_sink *sink)
{
    const struct inflater *inflater = source->layers[source->top].inflater;
    if (source->too_long) {
        sitemap_sink_stop(sink, SITEMAP_TRUNCATED, "the sitemap is longer than %d bytes",
                          SITEMAP_MAX_BYTES);
    } else if (inflater && inflater_problem(inflater)) {
        sitemap_sink_stop(sink, SITEMAP_DAMAGED, "unpack the sitemap: %s",
                          inflater_problem(inflater));
    }
}

/* Takes a line that may end in CR, LF or both off `rest`, which is absent after the last. */
static struct str cut_line(struct str *rest)
{
    size_t len = 0;
    while (len < rest->len && rest->ptr[len] != '\n' && rest->ptr[len] != '\r') {
        len++;
    }
    struct str line = str_head(*rest, len);
    *rest = len < rest->len ? str_skip(*rest, len + 1) : STR_NONE;
    return line;
}

/* A text sitemap starts with a URL, and at least half of its first lines are URLs. */
static bool is_url_list(struct str start)
{
    size_t urls = 0;
    size_t lines = 0;
    while (start.ptr && (urls > 0 || lines == 0)) {
        struct str line = str_trim(cut_line(&start));
        lines += line.len > 0;
        urls += sitemap_sink_is_url(line);
    }
    return urls > 0 && urls * 2 >= lines;
}

static void add_line(struct sitemap_sink *sink, struct buf *line)
{
    struct str url = str_trim(buf_str(line));
    if (line->len <= SITEMAP_MAX_URL_BYTES && sitemap_sink_is_url(url)) {
        sitemap_sink_add(sink, (struct sitemap_entry){.url = url});
    }
    buf_truncate(line, 0);
}

static void read_text(struct source *source, struct str piece, struct sitemap_sink *sink)
{
    struct buf line = {0};
    sink->result = SITEMAP_OK;
    for (; piece.len && !sink->stopped; piece = source_next(source)) {
        while (piece.ptr) {
            buf_add(&line, str_head(cut_line(&piece), SITEMAP_MAX_URL_BYTES + 1 - line.len));
            if (piece.ptr && line.len) {
                add_line(sink, &line);
            }
        }
    }
    /* This comes first, so that a last line that was cut short is not taken for a URL. */
    source_report(source, sink);
    add_line(sink, &line);
    buf_clear(&line);
}

static void read_xml(struct source *source, struct str piece, struct sitemap_sink *sink)
{
    struct sitemap_xml *xml = sitemap_xml_new(sink);
    for (; piece.len && !sink->stopped; piece = source_next(source)) {
        sitemap_xml_feed(xml, piece);
    }
    sitemap_xml_flush(xml);
    source_report(source, sink);
    sitemap_xml_finish(xml);
}

enum sitemap_result sitemap_read(struct str body,
                                 void (*on_entry)(void *ctx, const struct sitemap_entry *),
                                 void *ctx, struct error *err)
{
    struct sitemap_sink sink = {.on_entry = on_entry, .ctx = ctx, .err = err};
    struct source *source = source_open(body);
    struct str start = source_next(source);
    /* Scripts print blank lines and byte order marks before the declaration, in any order. */
    while (start.len && (ascii_is_space(start.ptr[0]) || str_starts(start, "\xEF\xBB\xBF"))) {
        start = str_skip(start, ascii_is_space(start.ptr[0]) ? 1 : 3);
    }
    if (str_starts(start, "<")) {
        read_xml(source, start, &sink);
    } else if (is_url_list(start)) {
        read_text(source, start, &sink);
    }
    source_close(source);
    return sink.result;
}
