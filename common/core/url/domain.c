#include "common/core/url/domain.h"

#include <libpsl.h>

#include "common/core/url/url_internal.h"

enum {
    DNS_NAME_MAX_BYTES = 253
};

struct str domain_registered(struct str host)
{
    /* The list's entries have no final dot. */
    size_t len = host.len - str_ends(host, ".");
    if (len == 0 || len > DNS_NAME_MAX_BYTES || url_names_address(host)) {
        return host;
    }
    char name[DNS_NAME_MAX_BYTES + 1];
    memcpy(name, host.ptr, len);
    name[len] = '\0';
    const char *domain = psl_registrable_domain(psl_builtin(), name);
    return domain ? str_skip(host, (size_t)(domain - name)) : host;
}
