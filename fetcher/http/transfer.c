#include "fetcher/http/transfer.h"

#include <stdarg.h>
#include <unistd.h>

int64_t transfer_elapsed_us(const struct transfer *transfer)
{
    return (int64_t)((uv_hrtime() - transfer->began_ns) / 1000);
}

bool transfer_asks_proxy(const struct transfer *transfer)
{
    const struct request *request = transfer->request;
    return request->proxy && !request->url.https && transfer->proxy.kind <= PROXY_HTTPS;
}

bool transfer_has_several_addresses(const struct transfer *transfer)
{
    return str_find(buf_str(&transfer->addresses), ',') < transfer->addresses.len;
}

void transfer_close_won_socket(struct transfer *transfer)
{
    if (transfer->won_socket != CURL_SOCKET_BAD) {
        close(transfer->won_socket);
        transfer->won_socket = CURL_SOCKET_BAD;
    }
}

const char *transfer_connect_error(const struct transfer *transfer)
{
    return transfer->request->proxy ? "proxy" : "connect";
}

void transfer_set_error(struct transfer *transfer, const char *error, const char *format, ...)
{
    struct result *result = &transfer->result;
    if (!result->error) {
        va_list args;
        va_start(args, format);
        vsnprintf(result->detail.text, sizeof result->detail.text, format, args);
        va_end(args);
        result->error = error;
    }
}

void transfer_refuse_address(struct transfer *transfer, struct str address)
{
    transfer_set_error(transfer, "address", "%.*s is a private address; --allow-net permits it",
                       STR_ARG(address));
    transfer->result.is_final = true;
}
