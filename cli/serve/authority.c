#include "cli/serve/authority.h"

#include <arpa/inet.h>

#include "common/core/base/mem.h"

/* Returns the host, and leaves the port in `text`, or nothing. */
static struct str cut_host(struct str *text)
{
    size_t bracketed = str_starts(*text, "[") ? str_find(*text, ']') : 0;
    struct str rest = str_skip(*text, bracketed);
    struct str host = str_head(*text, bracketed + str_cut(&rest, ':').len);
    *text = rest;
    return host;
}

static bool read_host(union authority_address *address, struct str host)
{
    bool is_v6 = str_starts(host, "[") && str_ends(host, "]");
    char *literal = str_dup(is_v6 ? str_skip(str_head(host, host.len - 1), 1)
                            : str_is_nocase(host, "localhost") ? STR("127.0.0.1")
                                                               : host);
    *address = (union authority_address){.v6 = {.sin6_family = is_v6 ? AF_INET6 : AF_INET}};
    void *bytes = is_v6 ? (void *)&address->v6.sin6_addr : &address->v4.sin_addr;
    bool ok = literal && inet_pton(address->any.sa_family, literal, bytes) == 1;
    free(literal);
    return ok;
}

static bool read_port(union authority_address *address, struct str text)
{
    int64_t port = 0;
    bool ok = str_to_int(text, &port) && port >= 0 && port <= UINT16_MAX;
    address->v4.sin_port = htons((uint16_t)port); /* it is at the same place in both families */
    return ok;
}

bool authority_parse(union authority_address *address, struct str text, struct error *err)
{
    struct str port = text;
    return (read_host(address, cut_host(&port)) && read_port(address, port)) ||
           error_set(err, "\"%.*s\" is not an IP address and a port, such as 127.0.0.1:8080",
                     STR_ARG(str_head(text, 100)));
}

bool authority_is_loopback(struct str text)
{
    union authority_address address;
    if (!read_host(&address, cut_host(&text)) || (text.ptr && !read_port(&address, text))) {
        return false;
    }
    return address.any.sa_family == AF_INET6
               ? IN6_IS_ADDR_LOOPBACK(&address.v6.sin6_addr)
               : ntohl(address.v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

char *authority_format(const union authority_address *address)
{
    char host[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET6) {
        inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof host);
        return mem_printf("[%s]:%d", host, ntohs(address->v6.sin6_port));
    }
    inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof host);
    return mem_printf("%s:%d", host, ntohs(address->v4.sin_port));
}
