#include "fetcher/http/network.h"

#include <errno.h>
#include <netinet/in.h>
#include <unistd.h>

#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "common/io/file.h"

enum {
    DEFAULT_CONNECTIONS = 1000,
    MOST_CONNECTIONS = 1000000,
    MOST_HOSTS_BYTES = 1 << 30
};

const struct flag NETWORK_FLAGS[] = {
    {"connections", 0, "N", "requests in flight in one fetcher (1000)", true},
    {"allow-net", 0, "CIDR", "private addresses that may be fetched; repeatable", true},
    {"allow-hosts", 0, "FILE", "hosts, one a line, that may have private addresses", true},
    {"dns-server", 0, "ADDR:PORT", "the DNS server to ask instead of the system's", true},
    {"ca-file", 0, "FILE", "certificate authorities to trust instead of the system's", true},
    {0},
};

static bool read_nets(struct network *network, const json_t *values, struct error *err)
{
    size_t capacity = 0;
    for (size_t i = 0; i < json_array_size(values); i++) {
        /* Commas let one environment variable give several networks. */
        for (struct str rest = str_of(json_string_value(json_array_get(values, i))); rest.ptr;) {
            network->nets =
                mem_grow(network->nets, &capacity, network->net_count, sizeof *network->nets);
            if (!ip_guard_parse_net(&network->nets[network->net_count++],
                                    str_trim(str_cut(&rest, ',')), err)) {
                return error_wrap(err, "--allow-net");
            }
        }
    }
    return true;
}

static bool read_hosts(struct network *network, const char *path, struct error *err)
{
    struct buf text = {0};
    bool ok = !path || file_read(path, MOST_HOSTS_BYTES, &text, err);
    for (struct str rest = buf_str(&text); ok && rest.len;) {
        network_allow_host(network, str_trim(str_cut(&rest, '\n')));
    }
    buf_clear(&text);
    return ok || error_wrap(err, "--allow-hosts");
}

bool network_from_flags(struct network *network, const struct flags *flags, struct error *err)
{
    *network = (struct network){.connections = DEFAULT_CONNECTIONS,
                                .dns_server = flags_get(flags, "dns-server"),
                                .ca_file = flags_get(flags, "ca-file"),
                                .hosts = json_object()};
    if (!flags_number(flags, "connections", units_parse_count, &network->connections, err)) {
        return false;
    }
    if (network->connections < 1 || network->connections > MOST_CONNECTIONS) {
        return error_set(err, "--connections must be from 1 to %d", MOST_CONNECTIONS);
    }
    if (network->ca_file && access(network->ca_file, R_OK) != 0) {
        return error_set(err, "--ca-file: cannot read %s: %s", network->ca_file, strerror(errno));
    }
    return read_nets(network, flags_all(flags, "allow-net"), err) &&
           read_hosts(network, flags_get(flags, "allow-hosts"), err);
}

void network_clear(struct network *network)
{
    free(network->nets);
    json_decref(network->hosts);
    *network = (struct network){0};
}

void network_allow_host(struct network *network, struct str host)
{
    json_object_setn_new(network->hosts, host.ptr, host.len, json_true());
}

bool network_allows_socket(const struct network *network, struct str host,
                           const struct sockaddr *address)
{
    return json_object_getn(network->hosts, host.ptr, host.len) ||
           ip_guard_allows(address, network->nets, network->net_count);
}

bool network_allows(const struct network *network, struct str host, struct str address)
{
    struct ip_net parsed;
    struct error ignored;
    struct sockaddr_in6 socket = {.sin6_family = AF_INET6};
    if (!ip_guard_parse_net(&parsed, address, &ignored)) {
        return false;
    }
    memcpy(&socket.sin6_addr, parsed.bytes, sizeof parsed.bytes);
    return network_allows_socket(network, host, (const struct sockaddr *)&socket);
}
