#include "common/queue/control/round_forecast.h"

#include "common/io/zone.h"

static void add_sites(struct forecast *forecast, const redisReply *reply)
{
    const redisReply *sites = forecast_reply_read(reply).sites;
    for (size_t i = 0; i < reply_count(sites); i++) {
        struct site_forecast_reply site = site_forecast_reply_read(reply_at(sites, i));
        forecast_add(forecast, &(struct forecast_site){
                                   .name = site.name,
                                   .pages = site.pages,
                                   .response_ms = (double)site.response_us / 1000,
                                   .crawl_delay_ms = site.crawl_delay,
                                   .address = site.address,
                                   .slowed_delay_ms = site.slowed_delay,
                                   .host_crawls = site.host_crawls,
                                   .address_crawls = site.address_crawls,
                               });
    }
}

int64_t round_forecast_opens_ms(const struct settings *settings, struct str site, int64_t now_ms)
{
    const char *text = site.len ? settings_for_key(settings, site)->window : NULL;
    struct window window;
    struct window_week week;
    struct error ignored;
    if (!text || !window_parse(&window, str_of(text), &ignored)) {
        return 0;
    }
    zone_plan_week(&window, now_ms, &week);
    int64_t opens_ms = window_next_open_ms(&week, now_ms);
    return opens_ms > now_ms ? opens_ms : 0;
}

static void begin(struct round_forecast *round_forecast, const struct settings *settings,
                  const redisReply *reply)
{
    round_forecast->sleeps_until_ms = 0;
    round_forecast->has_open_site = false;
    forecast_init(&round_forecast->forecast, settings, forecast_reply_read(reply).began,
                  forecast_reply_read(reply).now, zone_plan_week);
}

/* The crawl sleeps only while every shard does. */
static void note_first_site(struct round_forecast *round_forecast, const struct settings *settings,
                            const redisReply *reply)
{
    struct str site = forecast_reply_read(reply).first_site;
    int64_t opens_ms = round_forecast_opens_ms(settings, site, round_forecast->forecast.now_ms);
    round_forecast->has_open_site |= site.len && !opens_ms;
    if (round_forecast->has_open_site) {
        round_forecast->sleeps_until_ms = 0;
    } else if (opens_ms &&
               (!round_forecast->sleeps_until_ms || opens_ms < round_forecast->sleeps_until_ms)) {
        round_forecast->sleeps_until_ms = opens_ms;
    }
}

void round_forecast_from_reply(struct round_forecast *round_forecast,
                               const struct settings *settings, const redisReply *reply)
{
    begin(round_forecast, settings, reply);
    note_first_site(round_forecast, settings, reply);
    add_sites(&round_forecast->forecast, reply);
}

static bool read_samples(struct round_forecast *round_forecast, struct control *control,
                         const struct settings *settings, bool with_sites, struct error *err)
{
    const redisReply *reply = NULL;
    for (size_t shard = 0; shard <= control->shards && (shard == SHARD_HUB || reply); shard++) {
        reply = control_call_shard(control, shard, (struct call){.script = &SCRIPT_FORECAST}, err);
        if (shard == SHARD_HUB) {
            begin(round_forecast, settings, reply);
        }
        note_first_site(round_forecast, settings, reply);
        if (with_sites && shard >= shard_first_with_sites(control->shards)) {
            add_sites(&round_forecast->forecast, reply);
        }
    }
    return reply != NULL;
}

bool round_forecast_read(struct round_forecast *round_forecast, struct control *control,
                         const struct settings *settings, struct error *err)
{
    return read_samples(round_forecast, control, settings, true, err);
}

struct walk {
    struct forecast *forecast;
    json_t *met; /* a site may be in both sets, and a scan may repeat itself */
};

static bool on_sites(struct control *control, size_t shard, const redisReply *part, void *context,
                     struct error *err)
{
    struct walk *walk = context;
    struct call call = {.script = &SCRIPT_FORECAST};
    for (size_t i = 0; i < reply_count(part); i += 2) {
        struct str name = reply_str(reply_at(part, i));
        if (!json_object_getn(walk->met, name.ptr, name.len)) {
            json_object_setn_new(walk->met, name.ptr, name.len, json_true());
            command_add(&call.args, name);
        }
    }
    if (call.args.count == 0) {
        return true;
    }
    const redisReply *reply = control_call_shard(control, shard, call, err);
    add_sites(walk->forecast, reply);
    return reply != NULL;
}

bool round_forecast_read_all(struct round_forecast *round_forecast, struct control *control,
                             const struct settings *settings, struct error *err)
{
    struct walk walk = {&round_forecast->forecast, json_object()};
    bool ok = read_samples(round_forecast, control, settings, false, err);
    for (size_t shard = shard_first_with_sites(control->shards); ok && shard <= control->shards;
         shard++) {
        ok = control_scan(control, shard, KEY_DUE, on_sites, &walk, err) &&
             control_scan(control, shard, KEY_ROUND_PENDING, on_sites, &walk, err);
    }
    json_decref(walk.met);
    return ok;
}
