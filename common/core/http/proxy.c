#include "common/core/http/proxy.h"

#include "common/core/base/mem.h"

bool proxy_parse(struct proxy *proxy, struct str text, struct error *err)
{
    static const char *const SCHEMES[] = {"http://", "https://", "socks5://", "socks5h://"};
    for (proxy->kind = 0; proxy->kind < COUNT_OF(SCHEMES); proxy->kind++) {
        if (!str_starts_nocase(text, SCHEMES[proxy->kind])) {
            continue;
        }
        struct str authority = str_skip(text, strlen(SCHEMES[proxy->kind]));
        authority = str_cut(&authority, '/');
        char *as_http = mem_printf("http://%.*s", STR_ARG(authority));
        bool valid = url_parse(&proxy->server, str_of(as_http), NULL);
        free(as_http);
        /* Programs disagree on a proxy's default port. */
        if (valid && (proxy->server.port != 80 || str_ends(authority, ":80"))) {
            return true;
        }
    }
    return error_set(err, "write it as SCHEME://[USER:PASSWORD@]HOST:PORT, with the scheme http, "
                          "https, socks5 or socks5h");
}

void proxy_clear(struct proxy *proxy)
{
    url_clear(&proxy->server);
}
