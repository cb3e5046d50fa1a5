#include "fetcher/http/http.h"

#include <sys/param.h>

#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "fetcher/http/easy.h"
#include "fetcher/http/ending.h"
#include "fetcher/http/race.h"

enum {
    PAUSED_CHECK_MS = 1000,
    START_GRID_MS = 16, /* requests that wait start together, which spares wake-ups */
    MOST_ISSUERS = 3    /* that are fetched for one chain of certificates */
};

struct http {
    uv_loop_t *loop;
    struct transfer_shared shared;
};

static void on_closed(uv_handle_t *timer)
{
    struct transfer *transfer = (struct transfer *)timer;
    result_clear(&transfer->result);
    proxy_clear(&transfer->proxy);
    buf_clear(&transfer->addresses);
    curl_slist_free_all(transfer->header_list);
    curl_slist_free_all(transfer->address_list);
    free(transfer);
}

void http_cancel(struct transfer *transfer)
{
    resolver_cancel(&transfer->lookup);
    issuers_cancel(&transfer->issuer_wait);
    if (transfer->race) {
        race_cancel(transfer->race);
    }
    if (transfer->easy) {
        easy_release(transfer);
    }
    transfer_close_won_socket(transfer);
    trust_check_clear(&transfer->trust_check);
    budget_release(&transfer->shared->budget, &transfer->share);
    uv_close((uv_handle_t *)&transfer->timer, on_closed);
}

static void end(struct transfer *transfer)
{
    struct result *result = &transfer->result;
    result->at_us[AT_COMPLETED] = transfer_elapsed_us(transfer);
    http_cancel(transfer);
    if (result->error) {
        buf_clear(&result->capture);
    }
    transfer->hooks.on_result(transfer->hooks.context, result);
}

static void on_end_time(uv_timer_t *timer)
{
    end((struct transfer *)timer);
}

/* The delay keeps on_result() from running inside http_start() or inside libcurl. */
static void end_on_next_turn(struct transfer *transfer)
{
    uv_timer_start(&transfer->timer, on_end_time, 0, 0);
}

struct deadline {
    const char *name;
    int64_t limit_ms;
};

/* Returns the earliest of the timeouts that still apply. */
static struct deadline next_deadline(const struct transfer *transfer)
{
    const struct request *request = transfer->request;
    struct deadline first = {"timeout", request->timeout_ms};
    if (request->send_timeout_ms != SPEC_UNSET && transfer->result.at_us[AT_WRITTEN] < 0 &&
        request->send_timeout_ms <= first.limit_ms) {
        first = (struct deadline){"send_timeout", request->send_timeout_ms};
    }
    if (!transfer->result.sent && request->connect_timeout_ms <= first.limit_ms) {
        first = (struct deadline){"connect_timeout", request->connect_timeout_ms};
    }
    return first;
}

/* The time that a response is paused does not count against its timeout. */
static void on_deadline(uv_timer_t *timer)
{
    struct transfer *transfer = (struct transfer *)timer;
    struct deadline deadline = next_deadline(transfer);
    int64_t left_ms = deadline.limit_ms + MAX(transfer->share.paused_ms, transfer->taken_ms) -
                      transfer_elapsed_us(transfer) / 1000;
    if (left_ms > 0 || transfer->share.paused_at_ns || transfer->awaits_room) {
        uv_timer_start(timer, on_deadline, (uint64_t)(left_ms > 0 ? left_ms : PAUSED_CHECK_MS), 0);
        return;
    }
    if (!ending_accepts_answer(transfer)) {
        transfer_set_error(
            transfer, transfer->lookup.waiting ? "dns" : "timeout", "%s of %s ran out%s",
            deadline.name, units_duration(deadline.limit_ms).text,
            transfer->issuer_wait.waiting ? " while the certificate's issuer was fetched"
            : transfer->taken_ms          ? " with no more of the file"
                                          : "");
    }
    if (transfer->easy) {
        ending_conclude(transfer, CURLE_OPERATION_TIMEDOUT);
    }
    end(transfer);
}

static const struct url *url_to_connect(const struct transfer *transfer)
{
    return transfer->request->proxy ? &transfer->proxy.server : &transfer->request->url;
}

/* Tells libcurl the one address of the host of `url`. A later call replaces an earlier one. */
static void tell_address(struct transfer *transfer, const struct url *url, struct str address)
{
    if (!url_host_is_address(url)) {
        /* The plus lets the entry expire from libcurl's DNS cache. */
        char *entry =
            mem_printf("+%.*s:%d:%.*s", STR_ARG(url_host(url)), url->port, STR_ARG(address));
        transfer->address_list = mem_check(curl_slist_append(transfer->address_list, entry));
        free(entry);
    }
}

static bool may_use_address(struct transfer *transfer, struct str address)
{
    const struct transfer_hooks *hooks = &transfer->hooks;
    if (hooks->on_address && !hooks->on_address(hooks->context, address)) {
        transfer_set_error(transfer, "connect", "the request was stopped");
    }
    return !transfer->result.error;
}

static void on_race_end(void *context, int fd, struct str address)
{
    struct transfer *transfer = context;
    transfer->race = NULL;
    if (fd < 0) {
        transfer_set_error(transfer, transfer_connect_error(transfer), "%.*s: %s", STR_ARG(address),
                           strerror(-fd));
        end(transfer);
        return;
    }
    transfer->won_socket = fd;
    if (!transfer->request->proxy && !may_use_address(transfer, address)) {
        end(transfer);
        return;
    }
    transfer->result.at_us[AT_CONNECTED] = transfer_elapsed_us(transfer);
    tell_address(transfer, url_to_connect(transfer), address);
    easy_run(transfer);
}

static void begin_race(struct transfer *transfer)
{
    int64_t left_ms = next_deadline(transfer).limit_ms - transfer_elapsed_us(transfer) / 1000;
    transfer->race = race_start(transfer->timer.loop, buf_str(&transfer->addresses),
                                url_to_connect(transfer)->port, left_ms, on_race_end, transfer);
}

static void on_issuer(struct issuer_wait *wait, const char *failure, bool is_final)
{
    struct transfer *transfer = CONTAINER_OF(wait, struct transfer, issuer_wait);
    if (failure) {
        transfer_set_error(transfer, "tls",
                           "the certificate's issuer is unknown, and fetching it failed: %s",
                           failure);
        transfer->result.is_final = is_final;
        end(transfer);
    } else {
        trust_check_clear(&transfer->trust_check);
        easy_run(transfer);
    }
}

static bool ask_for_issuer(struct transfer *transfer)
{
    const char *url = transfer->trust_check.missing_url;
    return url && transfer->issuers_left-- > 0 &&
           issuers_ask(&transfer->shared->issuers, url, transfer->request, &transfer->issuer_wait);
}

/* A request is run again here only if nothing of it was sent. Any other repeat must go through the
 * frontier, which keeps it polite. */
static void on_curl_done(void *private_data, CURLcode code)
{
    struct transfer *transfer = private_data;
    bool may_run_again = code != CURLE_OK && !transfer->result.sent && !transfer->result.error;
    if (may_run_again && transfer->needs_race) {
        easy_stop(transfer);
        begin_race(transfer);
    } else if (may_run_again && ask_for_issuer(transfer)) {
        easy_stop(transfer);
    } else {
        transfer->ended_cleanly = code == CURLE_OK && !transfer->result.truncated;
        ending_conclude(transfer, code);
        end(transfer);
    }
}

static void begin_request(struct transfer *transfer)
{
    transfer->result.at_us[AT_RESOLVED] = transfer_elapsed_us(transfer);
    easy_acquire(transfer);
    easy_run(transfer);
}

static bool is_resolving_proxy(const struct transfer *transfer)
{
    return transfer->request->proxy && !transfer->proxy_is_resolved;
}

static const struct url *url_to_resolve(const struct transfer *transfer)
{
    return is_resolving_proxy(transfer) ? &transfer->proxy.server : &transfer->request->url;
}

/* Appends the addresses that pass the guard and are, or with `is_first` false are not, the one that
 * the request wants tried first. */
static void add_allowed(const struct transfer *transfer, struct str addresses, bool is_first,
                        struct buf *allowed)
{
    struct str host = url_host(url_to_resolve(transfer));
    while (addresses.ptr) {
        struct str address = str_cut(&addresses, ',');
        if (str_equal(address, str_of(transfer->request->address)) == is_first &&
            (is_resolving_proxy(transfer) ||
             network_allows(transfer->shared->network, host, address))) {
            buf_add_text(allowed, allowed->len ? "," : "");
            buf_add(allowed, address);
        }
    }
}

/* Keeps the addresses that pass the address guard, and returns false if none does. A proxy is the
 * operator's own choice, so all its addresses pass. */
static bool offer_addresses(struct transfer *transfer, struct str addresses)
{
    const struct url *url = url_to_resolve(transfer);
    struct buf allowed = {0};
    add_allowed(transfer, addresses, true, &allowed);
    add_allowed(transfer, addresses, false, &allowed);
    if (allowed.len == 0) {
        transfer_refuse_address(transfer, str_cut(&addresses, ','));
        return false;
    }
    struct str rest = buf_str(&allowed);
    struct str first = str_cut(&rest, ',');
    bool may_go_on = is_resolving_proxy(transfer) || may_use_address(transfer, first);
    tell_address(transfer, url, first);
    if (url == url_to_connect(transfer)) {
        transfer->addresses = allowed;
    } else {
        buf_clear(&allowed);
    }
    return may_go_on;
}

static void resolve(struct transfer *transfer);

static void take_addresses(struct transfer *transfer, struct str addresses)
{
    if (!offer_addresses(transfer, addresses)) {
        end_on_next_turn(transfer);
    } else if (is_resolving_proxy(transfer)) {
        transfer->proxy_is_resolved = true;
        resolve(transfer);
    } else {
        begin_request(transfer);
    }
}

static void on_resolved(struct lookup *lookup, const char *addresses, const char *failure)
{
    struct transfer *transfer = CONTAINER_OF(lookup, struct transfer, lookup);
    if (addresses) {
        take_addresses(transfer, str_of(addresses));
        return;
    }
    transfer_set_error(transfer, is_resolving_proxy(transfer) ? "proxy" : "dns", "%.*s: %s",
                       STR_ARG(url_host(url_to_resolve(transfer))), failure);
    end_on_next_turn(transfer);
}

static void resolve(struct transfer *transfer)
{
    const struct url *url = url_to_resolve(transfer);
    struct str host = url_host(url);
    struct str bare_host = str_head(host, host.len - str_ends(host, "."));
    bool proxy_resolves = transfer->proxy_is_resolved && transfer->proxy.kind != PROXY_SOCKS5;
    if (url_host_is_address(url)) {
        take_addresses(transfer, host);
    } else if (str_is(bare_host, "localhost") || str_ends(bare_host, ".localhost")) {
        take_addresses(transfer, STR("127.0.0.1,[::1]")); /* RFC 6761 */
    } else if (proxy_resolves) {
        begin_request(transfer);
    } else {
        resolver_ask(transfer->shared->resolver, host, &transfer->lookup);
    }
}

static void on_start_time(uv_timer_t *timer)
{
    struct transfer *transfer = (struct transfer *)timer;
    transfer->began_ns = uv_hrtime();
    uv_timer_start(timer, on_deadline, (uint64_t)next_deadline(transfer).limit_ms, 0);
    resolve(transfer);
}

struct transfer *http_start(struct http *http, const struct request *request,
                            struct transfer_hooks hooks)
{
    struct transfer *transfer = mem_new(sizeof *transfer);
    struct error ignored;
    transfer->shared = &http->shared;
    transfer->request = request;
    transfer->hooks = hooks;
    transfer->lookup.on_resolved = on_resolved;
    transfer->won_socket = CURL_SOCKET_BAD;
    transfer->issuer_wait.on_end = on_issuer;
    transfer->issuers_left = MOST_ISSUERS;
    result_init(&transfer->result, NULL, STR_NONE);
    transfer->result.body_limit = request->body_limit;
    if (request->proxy) {
        proxy_parse(&transfer->proxy, str_of(request->proxy), &ignored);
    }
    uv_timer_init(http->loop, &transfer->timer);
    if (request->start_in_ms > 0) {
        /* The loop's time is rounded down, so this adds at least 1 ms. */
        uint64_t wait_ms = (uint64_t)request->start_in_ms + START_GRID_MS;
        wait_ms -= (uv_now(http->loop) + wait_ms) % START_GRID_MS;
        uv_timer_start(&transfer->timer, on_start_time, wait_ms, 0);
    } else {
        on_start_time(&transfer->timer);
    }
    return transfer;
}

/* The download of an issuer leads to no others, or it could wait for itself. */
static struct transfer *start_for_issuer(struct http *http, const struct request *request,
                                         struct transfer_hooks hooks)
{
    struct transfer *transfer = http_start(http, request, hooks);
    transfer->issuers_left = 0;
    return transfer;
}

void http_resume(struct transfer *transfer)
{
    /* libcurl delivers the bytes that it buffered during the pause, which can end the transfer by
     * reaching the body's limit. */
    CURLcode code = curl_easy_pause(transfer->easy, CURLPAUSE_CONT);
    if (code != CURLE_OK) {
        ending_conclude(transfer, code);
        end_on_next_turn(transfer);
    }
}

void http_break_off(struct transfer *transfer)
{
    transfer_set_error(transfer, "network", "the request was stopped");
    end_on_next_turn(transfer);
}

void http_set_unsent_bytes(struct http *http, size_t bytes)
{
    http->shared.budget.unsent_bytes = bytes;
    for (struct budget_share *share; (share = budget_resume_next(&http->shared.budget));) {
        http_resume(CONTAINER_OF(share, struct transfer, share));
    }
}

struct http *http_new(uv_loop_t *loop, const struct network *network, struct error *err)
{
    struct resolver *resolver = resolver_new(loop, network->dns_server, err);
    if (!resolver) {
        return NULL;
    }
    curl_global_init(CURL_GLOBAL_DEFAULT);
    struct http *http = mem_new(sizeof *http);
    struct trust *trust = trust_new(loop, network->ca_file);
    http->loop = loop;
    http->shared = (struct transfer_shared){
        .network = network,
        .resolver = resolver,
        .multis =
            multi_set_new(loop, network->connections, network->idle_connections, on_curl_done),
        .easy_cache = easy_cache_new(),
        .trust = trust,
        .issuers = {.trust = trust, .http = http, .start = start_for_issuer, .cancel = http_cancel},
    };
    budget_init(&http->shared.budget);
    return http;
}

void http_free(struct http *http)
{
    issuers_clear(&http->shared.issuers);
    multi_set_free(http->shared.multis);
    easy_cache_free(http->shared.easy_cache);
    trust_free(http->shared.trust);
    fallbacks_clear(&http->shared.fallbacks);
    resolver_free(http->shared.resolver);
    free(http);
    curl_global_cleanup();
}
