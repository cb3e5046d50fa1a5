#include "cli/commands.h"
#include "cli/crawl_handle.h"
#include "cli/serve/blocking_calls.h"
#include "cli/serve/routes/bridge.h"
#include "cli/serve/routes/dashboard.h"
#include "cli/serve/routes/inspection.h"
#include "cli/serve/routes/last_status.h"
#include "cli/serve/routes/operator.h"
#include "common/core/base/units.h"
#include "common/io/service.h"

#define DEFAULT_LISTEN "127.0.0.1:8080"

enum {
    DEFAULT_DEADLINE_MS = 120000
};

static const struct flag FLAGS[] = {
    {"deadline", 0, "D", "how long a caller is kept waiting before a 504 (2m)", true},
    {0},
};

struct serving {
    struct listener listener;
    struct bridge bridge;
    struct service service;
    struct server *server;
    struct blocking_calls *redis_calls, *store_calls;
    struct last_status last_status;
    const char *store_location; /* or NULL */
};

static void on_drained(void *service)
{
    service_stop(service);
}

static void on_drain(void *context)
{
    struct serving *serving = context;
    last_status_send(&serving->last_status, serving->redis_calls);
    server_drain(serving->server, on_drained, &serving->service);
}

static struct blocking_calls *open_calls(struct serving *serving, const struct endpoint *endpoint)
{
    return blocking_calls_open(&serving->service.loop, endpoint, serving->store_location,
                               serving->bridge.deadline_ms);
}

static int serve(struct serving *serving, const struct endpoint *endpoint)
{
    struct error err;
    service_init(&serving->service, on_drain, serving);
    serving->server = server_open(&serving->service.loop, &serving->listener, &err);
    int code = serving->server ? EXIT_DONE : exit_failed(&err);
    if (serving->server) {
        serving->redis_calls = open_calls(serving, endpoint);
        serving->store_calls = open_calls(serving, endpoint);
        serving->bridge.producer = producer_open(&serving->service.loop, endpoint);
        serving->bridge.crawl_name = endpoint->name;
        server_mount(serving->server, BRIDGE_ROUTES, &serving->bridge);
        server_mount(serving->server, OPERATOR_ROUTES, serving->redis_calls);
        server_mount(serving->server, INSPECTION_ROUTES, serving->store_calls);
        server_mount(serving->server, LAST_STATUS_ROUTES, &serving->last_status);
        dashboard_mount(serving->server);
        service_run(&serving->service);
        server_close(serving->server);
        blocking_calls_close(serving->redis_calls);
        blocking_calls_close(serving->store_calls);
        producer_close(serving->bridge.producer);
    }
    service_clear(&serving->service);
    return code;
}

static bool has_secrets(const struct settings *settings)
{
    return settings->has_credentials || settings->login || settings->cookies_file ||
           settings->proxies;
}

static int serve_crawl(struct serving *serving, struct crawl_handle *crawl,
                       const struct flags *flags)
{
    struct error err;
    if (crawl_handle_is_stopped_folder(crawl)) {
        error_set(&err,
                  "the crawl is not running, and a folder has a dashboard only during a run; trawl "
                  "status and trawl export read it as it is, with --dir %s",
                  crawl->dir.path);
        return exit_failed(&err);
    }
    serving->store_location = crawl->dir.store && !flags_is_typed(flags, "store")
                                  ? crawl->dir.store
                                  : flags_get(flags, "store");
    serving->last_status.is_offered = crawl->dir.path != NULL;
    /* Only its owner can reach a folder's Redis, but every account can reach a port on loopback. */
    if (flags_get(flags, "make-token") || (crawl->dir.path && has_secrets(crawl->settings))) {
        listener_make_token(&serving->listener);
    }
    const struct endpoint *endpoint = crawl->control.endpoint;
    control_close(&crawl->control);
    return serve(serving, endpoint);
}

static bool read_flags(struct serving *serving, const struct flags *flags, struct error *err)
{
    int64_t *deadline_ms = &serving->bridge.deadline_ms;
    return listener_from_flags(&serving->listener, flags, DEFAULT_LISTEN, err) &&
           flags_number(flags, "deadline", units_parse_duration, deadline_ms, err) &&
           (*deadline_ms > 0 || error_set(err, "--deadline must be above zero"));
}

static int run(const struct flags *flags)
{
    struct serving serving = {.bridge = {.deadline_ms = DEFAULT_DEADLINE_MS}};
    struct crawl_handle crawl;
    struct error err;
    if (!read_flags(&serving, flags, &err)) {
        return exit_usage(&err);
    }
    int code = crawl_handle_open(&crawl, flags, CRAWL_HANDLE_WRITE);
    return crawl_handle_close(&crawl,
                              code == EXIT_DONE ? serve_crawl(&serving, &crawl, flags) : code);
}

const struct subcommand COMMAND_SERVE = {
    "serve",
    "take jobs over HTTP, and show a dashboard and metrics",
    {
        .synopsis = "trawl serve [--listen ADDR:PORT] [OPTION...]",
        .summary =
            "Listens on " DEFAULT_LISTEN ". POST /fetch answers one job with its record;\n"
            "POST /jobs queues JSON Lines. GET / is a dashboard, whose results come from --store;\n"
            "GET /status, /metrics and /healthz are for monitoring.",
        .tables = {LISTENER_FLAGS, FLAGS, ENDPOINT_FLAGS, CRAWL_HANDLE_DIR_FLAGS,
                   CRAWL_HANDLE_STORE_FLAGS},
    },
    run,
};
