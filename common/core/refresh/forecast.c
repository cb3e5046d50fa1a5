#include "common/core/refresh/forecast.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>
#include <xxhash.h>

#include "common/core/base/mem.h"
#include "common/core/base/units.h"

enum {
    SIMULATED = 256,
    HOSTS_PER_ADDRESS = 8
};

/* The way through Redis between one request and the next, and a timer's rounding. */
#define TURN_MS 1.0
#define LONGEST_MS 1e15

/* With a gap after each start and each end, overlapping requests push each other back in a way that
 * no formula gives. */
static double simulate_period_ms(double gap_ms, double response_ms, int64_t connections)
{
    double starts[SIMULATED] = {0};
    size_t ended = 0;
    for (size_t next = 1; next < SIMULATED; next++) {
        /* A start counts from when it is reported written, which is a turn later. */
        double at = starts[next - 1] + gap_ms + TURN_MS;
        while (ended < next &&
               (starts[ended] + response_ms <= at || (int64_t)(next - ended) >= connections)) {
            at = fmax(at, starts[ended++] + response_ms + gap_ms);
        }
        starts[next] = at;
    }
    return starts[SIMULATED - 1] / (SIMULATED - 1);
}

static double own_period_ms(const struct settings *settings, const struct forecast_site *site,
                            const char **limit)
{
    double delay_ms = (double)settings_delay_ms(settings);
    double crawl_delay_ms = settings->robots == ROBOTS_OBEY ? (double)site->crawl_delay_ms : 0;
    double gap_ms = fmax(delay_ms, crawl_delay_ms);
    double crowded_ms = (site->response_ms + TURN_MS) / (double)settings->host_connections;
    double period_ms = crowded_ms;
    if (gap_ms > 0) {
        period_ms =
            simulate_period_ms(gap_ms + TURN_MS, site->response_ms, settings->host_connections);
    }
    *limit = gap_ms < crowded_ms         ? "host-connections"
             : crawl_delay_ms > delay_ms ? "Crawl-delay"
                                         : "delay";
    if ((double)settings->interval_us / 1000 >= period_ms) {
        *limit = "rate";
        return (double)settings->interval_us / 1000;
    }
    return period_ms;
}

double forecast_period_ms(const struct settings *settings, const struct forecast_site *site,
                          const char **limit)
{
    double period_ms = own_period_ms(settings, site, limit);
    if (site->host_crawls > 1) {
        period_ms *= (double)site->host_crawls;
        *limit = "politeness-group";
    }
    double slowed_ms = (double)site->slowed_delay_ms + site->response_ms;
    if (site->slowed_delay_ms && slowed_ms > period_ms) {
        *limit = "strain";
        return slowed_ms;
    }
    return period_ms;
}

static double gap_ms_of(const struct settings *settings)
{
    return fmax((double)settings_delay_ms(settings), (double)settings->interval_us / 1000);
}

struct forecast_address_pace forecast_address_pace(const struct settings *crawl,
                                                   const struct settings *host)
{
    const struct settings *usual = settings_for_key(crawl, STR("*"));
    return (struct forecast_address_pace){
        .connections =
            crawl->ip_connections == SETTING_AUTO
                ? HOSTS_PER_ADDRESS * MAX(host->host_connections, usual->host_connections)
                : MAX(crawl->ip_connections, 0),
        .interval_ms = crawl->ip_interval_us == SETTING_AUTO
                           ? fmin(gap_ms_of(host), gap_ms_of(usual)) / HOSTS_PER_ADDRESS
                           : fmax((double)crawl->ip_interval_us / 1000, 0),
    };
}

bool forecast_hides_address(const struct settings *host)
{
    for (size_t i = 0; i < json_array_size(host->proxies); i++) {
        if (!str_starts_nocase(str_of(json_string_value(json_array_get(host->proxies, i))),
                               "socks5:")) {
            return true;
        }
    }
    return false;
}

void forecast_init(struct forecast *forecast, const struct settings *settings, int64_t began_ms,
                   int64_t now_ms, window_planner *plan_week)
{
    *forecast = (struct forecast){
        .now_ms = now_ms,
        .ends_ms = now_ms,
        .deadline_ms = settings->deadline_ms == SETTING_NONE ? 0 : began_ms + settings->deadline_ms,
        .settings = settings,
        .plan_week = plan_week,
    };
}

static const struct window_week *week_of(struct forecast *forecast, const char *text)
{
    struct window window;
    struct error ignored;
    text = text ? text : "00:00-24:00";
    if (!forecast->window || strcmp(forecast->window, text) != 0) {
        window_parse(&window, str_of(text), &ignored);
        forecast->plan_week(&window, forecast->now_ms, &forecast->week);
        forecast->window = text;
    }
    return &forecast->week;
}

static void consider(struct forecast *forecast, const struct forecast_site *site, double period_ms,
                     const char *limit, const char *window)
{
    const struct window_week *week = week_of(forecast, window);
    int64_t ends_ms =
        window_finish_ms(week, llround(fmin(period_ms * (double)site->pages, LONGEST_MS)));
    if (forecast->limit && ends_ms <= forecast->ends_ms) {
        return;
    }
    int64_t every_ms = forecast->settings->every_ms;
    int64_t open_ms = window_open_time_ms(
        week, forecast->deadline_ms
                  ? forecast->deadline_ms
                  : forecast->now_ms + (every_ms > 0 ? every_ms : WINDOW_WEEK_MS));
    snprintf(forecast->site, sizeof forecast->site, "%.*s", STR_ARG(site->name));
    forecast->ends_ms = ends_ms;
    forecast->limit = limit;
    forecast->is_address = str_starts(str_of(limit), "ip-");
    forecast->site_pages = site->pages;
    forecast->crawl_delay_ms = site->crawl_delay_ms;
    forecast->response_ms = site->response_ms;
    forecast->pages_per_s = 1000 / period_ms;
    forecast->fitting_pages_per_s = open_ms > 0 ? (double)site->pages * 1000 / (double)open_ms : 0;
}

static void consider_address(struct forecast *forecast, const struct forecast_site *site,
                             const struct settings *own)
{
    uint64_t hash = XXH3_64bits(site->address.ptr, site->address.len);
    struct forecast_address *sum = &forecast->addresses[hash % FORECAST_ADDRESSES];
    if (sum->hash != hash && sum->pages > site->pages) {
        return;
    }
    *sum = sum->hash == hash ? *sum : (struct forecast_address){.hash = hash};
    sum->pages += site->pages;
    sum->request_ms += (site->response_ms + TURN_MS) * (double)site->pages;
    struct forecast_address_pace pace = forecast_address_pace(forecast->settings, own);
    double mean_ms = sum->request_ms / (double)sum->pages;
    double crowded_ms = pace.connections ? mean_ms / (double)pace.connections : 0;
    double period_ms = fmax(crowded_ms, pace.interval_ms) * (double)MAX(site->address_crawls, 1);
    if (period_ms > 0) {
        consider(forecast,
                 &(struct forecast_site){
                     .name = site->address, .pages = sum->pages, .response_ms = mean_ms - TURN_MS},
                 period_ms, crowded_ms > pace.interval_ms ? "ip-connections" : "ip-rate",
                 own->window);
    }
}

void forecast_add(struct forecast *forecast, const struct forecast_site *site)
{
    const struct settings *settings = forecast->settings;
    const struct settings *own = settings_for_key(settings, site->name);
    const char *limit;
    if (site->pages <= 0) {
        return;
    }
    double period_ms = forecast_period_ms(own, site, &limit);
    consider(forecast, site, period_ms, limit, own->window);
    if (site->address.len && !forecast_hides_address(own)) {
        consider_address(forecast, site, own);
    }
    forecast->pages += site->pages;
    forecast->sites++;
    forecast->request_ms += (site->response_ms + TURN_MS) * (double)site->pages;
    if (settings->max_connections != SETTING_NONE) {
        double mean_ms = forecast->request_ms / (double)forecast->pages;
        consider(forecast,
                 &(struct forecast_site){
                     .name = STR("all hosts"), .pages = forecast->pages, .response_ms = mean_ms},
                 mean_ms / (double)settings->max_connections, "max-connections", settings->window);
    }
}

bool forecast_is_late(const struct forecast *forecast)
{
    return forecast->deadline_ms && forecast->pages && forecast->ends_ms > forecast->deadline_ms;
}

char *forecast_warning(const struct forecast *forecast)
{
    struct buf text = {0};
    buf_printf(&text,
               "the round will miss its deadline by %s: %s allows %.3g pages a second from %s",
               units_duration(forecast->ends_ms - forecast->deadline_ms).text, forecast->limit,
               forecast->pages_per_s, forecast->site);
    if (forecast->fitting_pages_per_s > 0) {
        buf_printf(&text, ", and %.3g would fit", forecast->fitting_pages_per_s);
    }
    return buf_take(&text);
}

static json_t *time_or_null(int64_t at_ms)
{
    return at_ms ? json_string(units_time(at_ms).text) : json_null();
}

json_t *forecast_to_json(const struct forecast *forecast)
{
    json_t *bottleneck =
        !forecast->limit
            ? json_null()
            : json_pack("{ss ss sI sf sf}", "host", forecast->site, "limit", forecast->limit,
                        "pages", (json_int_t)forecast->site_pages, "response_ms",
                        forecast->response_ms, "pages_per_second", forecast->pages_per_s);
    return json_pack("{sI so sf so sb so so}", "pages", (json_int_t)forecast->pages, "ends_at",
                     time_or_null(forecast->ends_ms), "seconds",
                     (double)(forecast->ends_ms - forecast->now_ms) / 1000, "deadline_at",
                     time_or_null(forecast->deadline_ms), "late", forecast_is_late(forecast),
                     "bottleneck", bottleneck, "rate_that_fits",
                     forecast->fitting_pages_per_s > 0 ? json_real(forecast->fitting_pages_per_s)
                                                       : json_null());
}
