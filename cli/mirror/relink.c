#include "cli/mirror/relink.h"

#include "cli/mirror/file_name.h"
#include "parser/html/style.h"

void relink_clear(struct relink *relink)
{
    url_clear(&relink->target);
    buf_clear(&relink->unescaped);
    buf_clear(&relink->link);
}

static struct str fragment_of(struct str href)
{
    return str_skip(href, str_find(href, '#'));
}

enum relink_result relink_absolute(struct relink *relink, struct str href, struct buf *out)
{
    href = str_trim(href);
    if (!url_parse_in(&relink->target, href, relink->base, relink->encoding)) {
        return RELINK_UNCHANGED;
    }
    buf_add(out, url_href(&relink->target));
    buf_add(out, fragment_of(href));
    return RELINK_ABSOLUTE;
}

/* A route that has a file of its own is used up, and any other stays as the fragment. */
static const char *find_file(struct relink *relink, struct str href, struct str *fragment)
{
    struct url *target = &relink->target;
    url_add_route(target, href);
    const char *name = target->route_len ? relink->find(relink->context, target) : NULL;
    url_drop_route(target);
    *fragment = name ? STR_NONE : fragment_of(href);
    return name ? name : relink->find(relink->context, target);
}

enum relink_result relink_url(struct relink *relink, struct str href, struct buf *out)
{
    struct str fragment;
    href = str_trim(href);
    if (!url_parse_in(&relink->target, href, relink->base, relink->encoding)) {
        return RELINK_UNCHANGED;
    }
    const char *name = find_file(relink, href, &fragment);
    if (name) {
        file_name_add_link(out, relink->name, str_of(name));
    } else {
        buf_add(out, url_href(&relink->target));
    }
    buf_add(out, fragment);
    return name ? RELINK_LOCAL : RELINK_ABSOLUTE;
}

void relink_style(struct relink *relink, struct str css, struct buf *out)
{
    struct style_reader reader = {.rest = css};
    for (struct str raw; (raw = style_next_url(&reader)).ptr;) {
        buf_truncate(&relink->link, 0);
        if (relink_url(relink, style_unescape(raw, &relink->unescaped), &relink->link)) {
            size_t before = (size_t)(raw.ptr - css.ptr);
            buf_add(out, str_head(css, before));
            style_add_escaped(out, buf_str(&relink->link));
            css = str_skip(css, before + raw.len);
        }
    }
    buf_add(out, css);
}
