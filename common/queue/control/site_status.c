#include "common/queue/control/site_status.h"

#include "common/queue/control/round_forecast.h"

static struct str or_absent(struct str text)
{
    return text.len ? text : STR_NONE;
}

struct site_status site_status_read(const redisReply *reply, const struct settings *settings)
{
    struct site_reply site = site_reply_read(reply);
    const struct settings *own = site.name.len ? settings_for_key(settings, site.name) : settings;
    struct down_reply down = down_reply_read(site.down);
    return (struct site_status){
        .overflow = site.overflow,
        .outage = down.detail,
        .is_walled = down.is_wall,
        .down_since_ms = down.since,
        .down_until_ms = down.ends,
        .next_probe_ms = down.probe_at,
        .name = site.name,
        .waiting = site.waiting,
        .fetching = site.fetching,
        .connections = site.connections,
        .delay_ms = site.delay,
        .crawl_delay_ms = site.crawl_delay,
        .interval_us = site.interval_us,
        .response_us = site.response_us,
        .now_ms = site.now,
        .last_ms = site.last,
        .ready_ms = site.ready,
        .backoff_ms = site.backoff_until,
        .opens_ms = round_forecast_opens_ms(settings, site.name, site.now),
        .is_retry_after = site.is_retry_after,
        .is_paused = site.is_paused,
        .is_crawl_paused = site.is_crawl_paused,
        .is_logging_in = site.is_logging_in,
        .is_asking = site.is_asking,
        .failure = or_absent(site.failure),
        .slowed_delay_ms = site.slowed_delay,
        .slowed_connections = site.slowed_connections,
        .address = or_absent(site.address),
        .is_behind_proxy = forecast_hides_address(own),
        .address_pace = forecast_address_pace(settings, own),
        .limited_by = !site.limited_by.len                      ? SITE_NOT_SHARED
                      : str_starts(site.limited_by, "address:") ? SITE_SHARED_ADDRESS
                                                                : SITE_SHARED_HOST,
        .lacks_slot = site.lacks_slot,
        .other_crawls = site.other_crawls,
        .line = site.line,
        .group = settings->politeness_group,
    };
}

bool site_status_is_known(const struct site_status *site)
{
    return site->waiting || site->fetching || site->last_ms || site->backoff_ms ||
           site->is_paused || site->is_asking || site->outage.ptr;
}
