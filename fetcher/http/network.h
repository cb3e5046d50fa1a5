/* What a process may reach, and how. These are flags, not settings, because they describe the
 * process's machine and not the crawl. */
#pragma once

#include "common/core/url/ip_guard.h"
#include "common/io/flags.h"

extern const struct flag NETWORK_FLAGS[];

struct network {
    int64_t connections, idle_connections;
    const char *dns_server, *ca_file; /* borrowed from the flags, or NULL */
    struct ip_net *nets;              /* private addresses that are allowed */
    size_t net_count;
    json_t *hosts; /* its keys are the hosts that are allowed at any address */
};

/* The caller clears `network` even after a failure. */
bool network_from_flags(struct network *network, const struct flags *flags, struct error *err);
void network_clear(struct network *network);

void network_allow_host(struct network *network, struct str host);

/* The address guard: whether `host` may be reached at `address`. An IPv6 address in text may have
 * brackets. */
bool network_allows(const struct network *network, struct str host, struct str address);
bool network_allows_socket(const struct network *network, struct str host,
                           const struct sockaddr *address);
