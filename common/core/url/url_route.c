/* The fragment by which an application in the browser names one of its pages. */
#include "common/core/url/url.h"
#include "common/core/url/url_internal.h"

struct str url_route_in(struct str input)
{
    struct str fragment = str_trim(str_skip(input, str_find(input, '#')));
    bool is_route = str_starts(fragment, "#/") || str_starts(fragment, "#!");
    bool is_home = fragment.len == 2 || str_is(fragment, "#!/");
    return is_route && !is_home ? fragment : STR_NONE;
}

void url_add_route(struct url *url, struct str input)
{
    struct str route = url_route_in(input);
    size_t at = url->text.len;
    if (route.ptr && at && !url->route_len) {
        buf_add_char(&url->text, '#');
        for (struct str rest = str_skip(route, 1); rest.ptr;) {
            url_add_encoded(&url->text, str_cut(&rest, '#'), URL_ESCAPES_QUERY);
            buf_add_text(&url->text, rest.ptr ? "#" : "");
        }
        buf_truncate(&url->text, url->text.len > URL_MAX_BYTES ? at : url->text.len);
        url->route_len = url->text.len - at;
    }
}

void url_drop_route(struct url *url)
{
    buf_truncate(&url->text, url->text.len - url->route_len);
    url->route_len = 0;
}

struct str url_route(const struct url *url)
{
    return str_skip(url_href(url), url->text.len - url->route_len);
}

bool url_parse_stored(struct url *url, struct str href)
{
    bool is_valid = url_parse(url, href, NULL);
    url_add_route(url, href);
    return is_valid;
}
