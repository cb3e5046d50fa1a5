#include "updater/warc/warc_http.h"

/* Without its ending, which may be a bare line feed. */
static struct str take_line(struct str *rest)
{
    struct str line = str_cut(rest, '\n');
    return str_head(line, line.len - str_ends(line, "\r"));
}

/* Readers know only HTTP/1, whose status line has a blank after the code even with no reason. */
static void add_first_line(struct buf *out, struct str line)
{
    if (str_starts(line, "HTTP/")) {
        struct str version = str_cut(&line, ' ');
        struct str code = str_cut(&line, ' ');
        buf_add(out, str_starts(version, "HTTP/1.") ? version : STR("HTTP/1.1"));
        buf_printf(out, " %.*s %.*s", STR_ARG(code), STR_ARG(line));
    } else if (str_ends(line, " HTTP/2")) {
        buf_add(out, str_head(line, line.len - 1));
        buf_add_text(out, "1.1");
    } else {
        buf_add(out, line);
    }
    buf_add_text(out, "\r\n");
}

struct rewriting {
    size_t body_len;
    bool needs_length, has_length;
    bool in_cookie; /* a folded line belongs to the header before it */
};

/* What precedes '=' is the cookie's name; without one, all of it is the value. */
static void add_cookie(struct buf *out, struct str name, struct str value)
{
    struct str pair = str_trim(str_cut(&value, ';'));
    struct str cookie = str_cut(&pair, '=');
    buf_printf(out, "%.*s: %.*s=\r\n", STR_ARG(name), STR_ARG(pair.ptr ? cookie : STR_NONE));
}

static bool is_stale_framing(struct rewriting *state, struct str name, struct str value)
{
    bool is_length = str_is_nocase(name, "Content-Length");
    if (!is_length && !str_is_nocase(name, "Transfer-Encoding")) {
        return false;
    }
    int64_t length;
    bool right = is_length && !state->has_length && str_to_int(str_trim(value), &length) &&
                 length == (int64_t)state->body_len;
    state->needs_length = true;
    state->has_length |= right;
    return !right;
}

static void add_header_line(struct buf *out, struct rewriting *state, struct str line)
{
    bool folded = line.ptr[0] == ' ' || line.ptr[0] == '\t';
    struct str value = line;
    struct str name = folded ? STR_NONE : str_trim(str_cut(&value, ':'));
    if (!folded) {
        state->in_cookie = str_is_nocase(name, "Set-Cookie") || str_is_nocase(name, "Set-Cookie2");
    }
    if (!state->in_cookie) {
        buf_add_text(out, is_stale_framing(state, name, value) ? "X-Crawler-" : "");
        buf_add(out, line);
        buf_add_text(out, "\r\n");
    } else if (!folded) {
        add_cookie(out, name, value);
    }
}

void warc_http_add_head(struct buf *out, struct str head, size_t body_len)
{
    struct rewriting state = {body_len, .needs_length = body_len || str_starts(head, "HTTP/")};
    add_first_line(out, take_line(&head));
    for (struct str line; (line = take_line(&head)).len;) {
        add_header_line(out, &state, line);
    }
    if (state.needs_length && !state.has_length) {
        buf_printf(out, "Content-Length: %zu\r\n", body_len);
    }
    buf_add_text(out, "\r\n");
}
