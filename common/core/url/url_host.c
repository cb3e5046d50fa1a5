#include <arpa/inet.h>

#include "common/core/url/url.h"
#include "common/core/url/url_internal.h"

enum {
    IPV6_GROUPS = 8
};

static const bool FORBIDDEN[128] = {
    ['#'] = true, ['%'] = true, ['/'] = true, [':'] = true, ['<'] = true,
    ['>'] = true, ['?'] = true, ['@'] = true, ['['] = true, ['\\'] = true,
    [']'] = true, ['^'] = true, ['|'] = true,
};

/* One part of an IPv4 address: decimal, octal or hexadecimal. A value that is too large stays so
 * without overflowing. */
static bool parse_number(struct str part, uint64_t *value)
{
    bool leading_zero = part.len > 1 && part.ptr[0] == '0';
    int radix = !leading_zero ? 10 : ascii_lower(part.ptr[1]) == 'x' ? 16 : 8;
    *value = 0;
    for (size_t i = radix == 16 ? 2 : 0; i < part.len; i++) {
        int digit = ascii_hex(part.ptr[i]);
        if (digit < 0 || digit >= radix) {
            return false;
        }
        if (*value <= UINT32_MAX) {
            *value = *value * (uint64_t)radix + (uint64_t)digit;
        }
    }
    return part.len > 0;
}

static struct str without_final_dot(struct str host)
{
    return host.len && host.ptr[host.len - 1] == '.' ? str_head(host, host.len - 1) : host;
}

static bool ends_in_number(struct str host)
{
    host = without_final_dot(host);
    size_t at = host.len;
    bool all_digits = true;
    for (; at > 0 && host.ptr[at - 1] != '.'; at--) {
        all_digits = all_digits && ascii_is_digit(host.ptr[at - 1]);
    }
    uint64_t ignored;
    return at < host.len && (all_digits || parse_number(str_skip(host, at), &ignored));
}

bool url_names_address(struct str host)
{
    return str_starts(host, "[") || ends_in_number(host);
}

/* Every part is one byte but the last, which fills the rest: 127.1 is 127.0.0.1. */
static bool parse_ipv4(struct str host, uint32_t *address)
{
    struct str rest = without_final_dot(host);
    *address = 0;
    for (unsigned bits_left = 32; bits_left > 0 && rest.ptr;) {
        uint64_t value;
        bool is_number = parse_number(str_cut(&rest, '.'), &value);
        unsigned bits = rest.ptr ? 8 : bits_left;
        if (!is_number || value >> bits) {
            return false;
        }
        bits_left -= bits;
        *address |= (uint32_t)value << bits_left;
    }
    return !rest.ptr;
}

static void add_ipv4(struct buf *out, uint32_t address)
{
    for (int shift = 24; shift >= 0; shift -= 8) {
        buf_add_int(out, address >> shift & 0xFF);
        buf_add(out, shift ? STR(".") : STR_NONE);
    }
}

/* Not inet_ntop(), which writes some addresses with a dotted ending. */
static void add_groups(struct buf *out, const uint16_t groups[IPV6_GROUPS])
{
    size_t gap_at = IPV6_GROUPS;
    size_t gap_len = 1;
    for (size_t i = 0, zeros = 0; i < IPV6_GROUPS; i++) {
        zeros = groups[i] ? 0 : zeros + 1;
        if (zeros > gap_len) {
            gap_len = zeros;
            gap_at = i + 1 - zeros;
        }
    }
    for (size_t i = 0; i < IPV6_GROUPS; i += i == gap_at ? gap_len : 1) {
        if (i == gap_at) {
            buf_add_text(out, i == 0 ? "::" : ":");
        } else {
            buf_printf(out, "%x%s", ntohs(groups[i]), i + 1 < IPV6_GROUPS ? ":" : "");
        }
    }
}

static bool add_ipv6(struct buf *out, struct str bracketed)
{
    char text[INET6_ADDRSTRLEN] = {0};
    uint16_t groups[IPV6_GROUPS];
    if (!str_ends(bracketed, "]") || bracketed.len - 2 >= sizeof text) {
        return false;
    }
    memcpy(text, bracketed.ptr + 1, bracketed.len - 2);
    if (strlen(text) != bracketed.len - 2 || inet_pton(AF_INET6, text, groups) != 1) {
        return false;
    }
    buf_add_char(out, '[');
    add_groups(out, groups);
    buf_add_char(out, ']');
    return true;
}

/* Lowers the case of what follows `at`; false if a byte there cannot be in a domain. */
static bool lower_and_check_domain(struct buf *out, size_t at)
{
    for (size_t i = at; i < out->len; i++) {
        unsigned char byte = (unsigned char)out->ptr[i];
        if (byte <= ' ' || byte > '~' || FORBIDDEN[byte]) {
            return false;
        }
        out->ptr[i] = ascii_lower(out->ptr[i]);
    }
    return out->len > at;
}

static bool add_domain(struct buf *out, struct str host)
{
    size_t at = out->len;
    buf_add(out, host);
    if (lower_and_check_domain(out, at)) {
        return true;
    }
    struct buf decoded = {0};
    url_add_decoded(&decoded, host);
    buf_truncate(out, at);
    bool valid = url_add_idn(out, buf_str(&decoded)) && lower_and_check_domain(out, at);
    buf_clear(&decoded);
    return valid;
}

bool url_add_host(struct buf *out, struct str host)
{
    if (str_starts(host, "[")) {
        return add_ipv6(out, host);
    }
    size_t at = out->len;
    if (!add_domain(out, host)) {
        return false;
    }
    struct str domain = str_skip(buf_str(out), at);
    uint32_t address;
    if (!ends_in_number(domain)) {
        return true;
    }
    if (!parse_ipv4(domain, &address)) {
        return false;
    }
    buf_truncate(out, at);
    add_ipv4(out, address);
    return true;
}
