#include "common/core/url/ip_guard.h"

#include <arpa/inet.h>

#include "common/core/base/mem.h"
#include "common/core/base/text.h"

enum {
    IPV4_BYTES = 4,
    IPV4_AT = 12,
    MAPPED_BITS = 96,
    ALL_BITS = 128,
};

/* clang-format off */
#define IPV4(a, b, c, bits) {{[10] = 0xFF, 0xFF, a, b, c}, MAPPED_BITS + (bits)}
/* clang-format on */

static const struct ip_net ALL_IPV4 = IPV4(0, 0, 0, 0);

/* Outside it lie loopback, link-local, unique local, multicast and what is not yet assigned. */
static const struct ip_net GLOBAL_IPV6 = {{0x20}, 3};

/* From IANA's registries of special-purpose addresses. */
static const struct ip_net SPECIAL[] = {
    IPV4(0, 0, 0, 8),               /* this network */
    IPV4(10, 0, 0, 8),              /* private */
    IPV4(100, 64, 0, 10),           /* carrier-grade NAT */
    IPV4(127, 0, 0, 8),             /* loopback */
    IPV4(169, 254, 0, 16),          /* link-local */
    IPV4(172, 16, 0, 12),           /* private */
    IPV4(192, 0, 0, 24),            /* protocol assignments */
    IPV4(192, 0, 2, 24),            /* documentation */
    IPV4(192, 88, 99, 24),          /* 6to4 relays */
    IPV4(192, 168, 0, 16),          /* private */
    IPV4(198, 18, 0, 15),           /* benchmarking */
    IPV4(198, 51, 100, 24),         /* documentation */
    IPV4(203, 0, 113, 24),          /* documentation */
    IPV4(224, 0, 0, 4),             /* multicast */
    IPV4(240, 0, 0, 4),             /* reserved, and broadcast */
    {{0x20, 0x01}, 23},             /* protocol assignments, Teredo among them */
    {{0x20, 0x01, 0x0D, 0xB8}, 32}, /* documentation */
    {{0x3F, 0xFF}, 20},             /* documentation */
};

static const struct {
    struct ip_net net;
    size_t ipv4_at;
} IPV4_EMBEDDINGS[] = {
    {{{0x00, 0x64, 0xFF, 0x9B}, 96}, 12}, /* NAT64 */
    {{{0x20, 0x02}, 16}, 2},              /* 6to4 */
};

static bool has_prefix(const struct ip_net *address, const struct ip_net *net)
{
    size_t whole = net->bits / 8;
    unsigned spare_bits = net->bits % 8;
    return memcmp(address->bytes, net->bytes, whole) == 0 &&
           (spare_bits == 0 ||
            (address->bytes[whole] ^ net->bytes[whole]) >> (8 - spare_bits) == 0);
}

/* An IPv6 net such as ::/0 does not open IPv4 by spanning the mapped addresses. */
static bool is_covered(const struct ip_net *address, const struct ip_net *nets, size_t count)
{
    unsigned fewest_bits = has_prefix(address, &ALL_IPV4) ? MAPPED_BITS : 0;
    for (size_t i = 0; i < count; i++) {
        if (nets[i].bits >= fewest_bits && has_prefix(address, &nets[i])) {
            return true;
        }
    }
    return false;
}

static struct ip_net from_ipv4(const void *bytes)
{
    struct ip_net address = ALL_IPV4;
    memcpy(address.bytes + IPV4_AT, bytes, IPV4_BYTES);
    address.bits = ALL_BITS;
    return address;
}

static struct ip_net unwrapped(struct ip_net address)
{
    for (size_t i = 0; i < COUNT_OF(IPV4_EMBEDDINGS); i++) {
        if (has_prefix(&address, &IPV4_EMBEDDINGS[i].net)) {
            return from_ipv4(address.bytes + IPV4_EMBEDDINGS[i].ipv4_at);
        }
    }
    return address;
}

bool ip_guard_allows(const struct sockaddr *address, const struct ip_net *allowed, size_t count)
{
    struct ip_net judged = {.bits = ALL_BITS};
    if (address->sa_family == AF_INET) {
        judged = from_ipv4(&((const struct sockaddr_in *)address)->sin_addr);
    } else if (address->sa_family == AF_INET6) {
        memcpy(judged.bytes, &((const struct sockaddr_in6 *)address)->sin6_addr,
               sizeof judged.bytes);
        judged = unwrapped(judged);
    } else {
        return false;
    }
    bool is_public = (has_prefix(&judged, &ALL_IPV4) || has_prefix(&judged, &GLOBAL_IPV6)) &&
                     !is_covered(&judged, SPECIAL, COUNT_OF(SPECIAL));
    return is_public || is_covered(&judged, allowed, count);
}

/* Returns the number of bits in an address of the family written, or 0. */
static unsigned parse_address(struct ip_net *net, struct str text)
{
    if (str_starts(text, "[") && str_ends(text, "]")) {
        text = str_head(str_skip(text, 1), text.len - 2);
    }
    if (!text.len || text.len >= INET6_ADDRSTRLEN || str_find(text, '\0') < text.len) {
        return 0;
    }
    char terminated[INET6_ADDRSTRLEN] = {0};
    memcpy(terminated, text.ptr, text.len);
    *net = ALL_IPV4;
    if (inet_pton(AF_INET, terminated, net->bytes + IPV4_AT) == 1) {
        return ALL_BITS - MAPPED_BITS;
    }
    return inet_pton(AF_INET6, terminated, net->bytes) == 1 ? ALL_BITS : 0;
}

static bool blame_input(struct error *err, struct str input)
{
    struct buf quoted = {0};
    text_add_printable(&quoted, str_head(input, 2 * (size_t)INET6_ADDRSTRLEN));
    error_wrap(err, "\"%s\" is not an address or a network", buf_text(&quoted));
    buf_clear(&quoted);
    return false;
}

bool ip_guard_parse_net(struct ip_net *net, struct str cidr_or_address, struct error *err)
{
    struct str length = str_trim(cidr_or_address);
    unsigned width = parse_address(net, str_cut(&length, '/'));
    int64_t bits = width;
    if (!width) {
        error_set(err, "write it like 192.168.1.5, 10.0.0.0/8 or fd00::/8");
        return blame_input(err, cidr_or_address);
    }
    if (length.ptr && (str_starts(length, "-") || !str_to_int(length, &bits) || bits > width)) {
        error_set(err, "the length after the slash must be from 0 to %u", width);
        return blame_input(err, cidr_or_address);
    }
    net->bits = ALL_BITS - width + (unsigned)bits;
    if (net->bits == ALL_BITS) {
        *net = unwrapped(*net);
    }
    return true;
}
