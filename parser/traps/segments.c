#include "parser/traps/segments.h"

#include "common/core/base/mem.h"

enum {
    LEAST_FILTERED_DEPTH = 3
};

struct str segments_trim(struct str path)
{
    return str_head(path, path.len - str_ends(path, "/"));
}

static size_t last_slash(struct str path)
{
    const char *slash = path.len ? memrchr(path.ptr, '/', path.len) : NULL;
    return slash ? (size_t)(slash - path.ptr) : 0;
}

struct str segments_folder(struct str path)
{
    return str_head(path, last_slash(segments_trim(path)));
}

struct str segments_last(struct str path)
{
    return str_skip(segments_trim(path), segments_folder(path).len);
}

size_t segments_count(struct str path)
{
    size_t count = 0;
    for (size_t i = 0; i + 1 < path.len; i++) {
        count += path.ptr[i] == '/';
    }
    return count;
}

struct str segments_added(struct str page, struct str link)
{
    size_t folder_len = last_slash(page);
    size_t shared = 0;
    page = segments_trim(page);
    link = segments_trim(link);
    for (size_t i = 0; i <= page.len && i < link.len; i++) {
        if (link.ptr[i] == '/' && (i == page.len || page.ptr[i] == '/')) {
            shared = i;
        } else if (i == page.len || page.ptr[i] != link.ptr[i]) {
            break;
        }
    }
    struct str ending = str_skip(page, shared);
    struct str added = str_skip(link, shared);
    if (added.len > ending.len && str_has_end(added, ending)) {
        return str_head(added, added.len - ending.len);
    }
    return shared >= folder_len && last_slash(added) > 0 ? added : STR_NONE;
}

static struct str cut_member(struct str *rest)
{
    static const char *const JOINTS[] = {"+", ",", "|", "%2B", "%2C", "%7C"};
    for (size_t at = 0; at < rest->len; at++) {
        char c = rest->ptr[at];
        bool may_join = c == '+' || c == ',' || c == '|' || c == '%';
        for (size_t i = 0; may_join && i < COUNT_OF(JOINTS); i++) {
            if (str_starts_nocase(str_skip(*rest, at), JOINTS[i])) {
                struct str member = str_head(*rest, at);
                *rest = str_skip(*rest, at + strlen(JOINTS[i]));
                return member;
            }
        }
    }
    struct str member = *rest;
    *rest = STR_NONE;
    return member;
}

bool segments_combine(struct str page, struct str link)
{
    struct str list = str_skip(segments_last(link), 1);
    if (!str_equal(segments_folder(page), segments_folder(link))) {
        return false;
    }
    for (struct str rest = list; rest.len;) {
        struct str member = cut_member(&rest);
        struct str own = str_skip(segments_last(page), 1);
        while (own.len && member.len && member.len < list.len) {
            if (str_equal(cut_member(&own), member)) {
                return true;
            }
        }
    }
    return false;
}

static bool has_segment(struct str path, struct str wanted)
{
    while (path.ptr) {
        if (str_equal(str_cut(&path, '/'), wanted)) {
            return true;
        }
    }
    return false;
}

struct str segments_changed(struct str page, struct str link)
{
    struct str changed = STR_NONE;
    if (segments_count(link) < LEAST_FILTERED_DEPTH) {
        return STR_NONE;
    }
    for (struct str rest = str_skip(segments_trim(link), 1); rest.ptr;) {
        struct str segment = str_cut(&rest, '/');
        if (!has_segment(page, segment)) {
            if (changed.ptr || segment.ptr == link.ptr + 1) {
                return STR_NONE;
            }
            changed = (struct str){segment.ptr - 1, segment.len + 1};
        }
    }
    return changed.ptr ? changed : segments_last(link);
}
