/* The address guard: which addresses a page may lead the crawler to. */
#pragma once

#include <sys/socket.h>

#include "common/core/base/error.h"
#include "common/core/base/str.h"

/* IPv4 is held as IPv4-mapped IPv6, so 10.0.0.0/8 has 104 bits. */
struct ip_net {
    uint8_t bytes[16];
    unsigned bits;
};

/* Reads "10.0.0.0/8", "fd00::/8" or one address, which may be in brackets as url_host() has it. */
bool ip_guard_parse_net(struct ip_net *net, struct str cidr_or_address, struct error *err);

/* True for a public address, and for any other that one of the `count` nets covers. An IPv6 address
 * that carries an IPv4 one (mapped, NAT64, 6to4) is judged as that. Other families are refused. */
bool ip_guard_allows(const struct sockaddr *address, const struct ip_net *allowed, size_t count);
