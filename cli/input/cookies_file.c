#include "cli/input/cookies_file.h"

#include "cli/input/cookies_json.h"
#include "cli/input/user_text.h"
#include "common/io/file.h"
#include "common/io/log.h"
#include "common/io/service.h"

enum {
    MOST_COOKIE_BYTES = 16 << 20
};

#define HTTP_ONLY "#HttpOnly_"

static struct str take_field(struct str *line)
{
    return line->ptr ? user_text_trim(str_cut(line, '\t')) : STR_NONE;
}

/* An empty value may have lost its tab to an editor. */
static const char *read_line(struct str line, struct cookie_import *import)
{
    struct imported_cookie cookie = {.is_http_only = str_starts(line, HTTP_ONLY)};
    line = str_skip(line, cookie.is_http_only ? strlen(HTTP_ONLY) : 0);
    if (line.len == 0 || str_starts(line, "#")) {
        return NULL;
    }
    cookie.domain = take_field(&line);
    cookie.for_subdomains = str_is_nocase(take_field(&line), "TRUE");
    cookie.path = take_field(&line);
    cookie.is_secure = str_is_nocase(take_field(&line), "TRUE");
    cookie.expiry = take_field(&line);
    cookie.name = take_field(&line);
    cookie.value = take_field(&line);
    return cookie.name.ptr && !line.ptr ? cookie_import_add(import, &cookie)
                                        : "not a cookie of a Netscape cookies.txt, which has seven "
                                          "fields with tabs between them";
}

static bool read_lines(struct user_text text, struct cookie_import *import, struct error *err)
{
    while (text.rest.len) {
        size_t number = text.line;
        const char *fault = read_line(user_text_trim(user_text_take_line(&text)), import);
        if (fault) {
            return error_set(err, "line %zu: %s", number, fault);
        }
    }
    return true;
}

/* The text inside a Markdown code fence, or all of it. The first line's ending stays, so that lines
 * keep their numbers. */
static struct str without_fence(struct str text)
{
    struct str inside = str_trim(text);
    if (!user_text_is_fence(inside)) {
        return text;
    }
    inside = str_skip(inside, str_find(inside, '\n'));
    return str_ends(inside, "```") ? str_head(inside, inside.len - strlen("```")) : inside;
}

static bool read_text(struct str text, struct cookie_import *import, struct error *err)
{
    if (!user_text_open(&text, err)) {
        return false;
    }
    text = without_fence(text);
    bool is_json = str_starts(str_trim(text), "[") || str_starts(str_trim(text), "{");
    bool ok = is_json ? cookies_json_read(text, import, err)
                      : read_lines((struct user_text){text, 1}, import, err);
    return ok && (import->added || import->expired || error_set(err, "it holds no cookies"));
}

bool cookies_file_read(const char *path, struct buf *lines, struct error *err)
{
    struct buf bytes = {0};
    struct cookie_import import = {.lines = lines, .now_s = service_wall_ms() / 1000};
    bool ok = file_read(path, MOST_COOKIE_BYTES, &bytes, err) &&
              (read_text(buf_str(&bytes), &import, err) || error_wrap(err, "%s", file_name(path)));
    buf_clear(&bytes);
    if (ok && import.expired) {
        log_warn("%s: %zu of %zu cookies %s expired and will not be sent; if the site needs them, "
                 "export them again",
                 file_name(path), import.expired, import.expired + import.added,
                 import.expired == 1 ? "has" : "have");
    }
    return ok;
}
