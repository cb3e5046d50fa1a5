#include "common/queue/stored_settings.h"

#include <sys/param.h>

#include "common/core/base/mem.h"
#include "common/core/job/frontier_entry.h"
#include "common/core/job/login.h"
#include "common/core/refresh/revisit.h"

/* A stored format: scripts keep the pace and the limits, and read them by these names. */

static json_t *pace_of(const struct settings *settings)
{
    double interval_ms = (double)MAX(settings->interval_us, 0) / 1000;
    /* A Crawl-delay depends on who asks, so a change of reader has robots.txt fetched again. */
    struct str reader = settings->robots == ROBOTS_OBEY ? settings_agent_token(settings)
                        : settings->sitemaps            ? STR("(sitemaps)")
                                                        : STR("");
    return json_pack("{sb sI sI sI sI sf ss% ss*}", "learns", settings->learn_traps != 0, "backoff",
                     (json_int_t)settings->backoff_ms, "max_outage",
                     (json_int_t)settings->max_outage_ms, "connections",
                     (json_int_t)settings->host_connections, "delay",
                     (json_int_t)settings_delay_ms(settings), "interval", interval_ms, "reader",
                     reader.ptr, reader.len, "window", settings->window);
}

static json_t *login_of(const struct settings *settings)
{
    struct job job;
    struct url target = {0};
    struct buf entry = {0};
    struct error ignored;
    job_init(&job);
    login_make_job(&job, str_of(settings->login), &ignored);
    job_target(&job, &target);
    struct str site = settings_site(settings, url_host(&target));
    frontier_entry_write(&job, &target, site, &entry);
    json_t *login =
        json_pack("{ss% ss%}", "site", site.ptr, site.len, "entry", entry.ptr, entry.len);
    buf_clear(&entry);
    url_clear(&target);
    job_clear(&job);
    return login;
}

/* The shortest time between two requests that any host has. */
static int64_t least_gap_ms(const struct settings *settings)
{
    const struct settings *usual = settings_for_key(settings, STR("*"));
    int64_t least = MAX(settings_delay_ms(usual), usual->interval_us / 1000);
    for (size_t i = 0; i < json_object_size(settings->host_index); i++) {
        const struct settings *own = &settings->hosts[i];
        least = MIN(least, MAX(settings_delay_ms(own), own->interval_us / 1000));
    }
    return least;
}

/* The words of the caps against traps that are below their defaults. An operator who lowers one has
 * asked to leave out what it stops. */
static json_t *lowered_caps(const struct settings *settings)
{
    struct settings *usual = settings_new(NULL, &(struct error){""});
    json_t *lowered =
        json_pack("{sb sb sb sb}", "url_length", settings->max_url_length < usual->max_url_length,
                  "repeats", settings->max_segment_repeats < usual->max_segment_repeats,
                  "query_variants", settings->max_query_variants < usual->max_query_variants,
                  "series", settings->max_series < usual->max_series);
    settings_release(usual);
    return lowered;
}

/* Returns JSON, for free(). */
static char *limits_of(const struct settings *settings)
{
    const struct {
        const char *name;
        int64_t value;
    } numbers[] = {
        {"politeness_key", settings->politeness_key},
        {"max_connections", settings->max_connections},
        {"ip_connections", settings->ip_connections},
        {"least_gap", least_gap_ms(settings)},
        {"max_pages", settings->max_pages},
        {"max_host_pages", settings->max_host_pages},
        {"max_query_variants", settings->max_query_variants},
        {"max_backlog", settings->max_backlog},
        {"max_frontier", settings->max_frontier},
        {"max_dead", settings->max_dead},
        {"max_results", settings->max_results},
        {"every", revisit_round_interval_ms(settings)},
        {"shards", settings->shards},
        {"seen_for", settings->seen_for_ms},
        {"reply_ttl", settings->reply_ttl_ms},
        {"worker_timeout", settings->worker_timeout_ms},
    };
    json_t *limits = mem_check(
        json_pack("{so sb ss ss so*}", "pace", pace_of(settings_for_key(settings, STR("*"))),
                  "has_paces", json_object_size(settings->host_index) > 0, "scheduled_filter",
                  settings->revisit == REVISIT_ADAPTIVE ? "{\"due\":true}" : "{}", "results",
                  settings->results_list ? settings->results_list : "", "login",
                  settings->login ? login_of(settings) : NULL));
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        json_object_set_new(limits, numbers[i].name, json_integer(numbers[i].value));
    }
    double ip_interval_us = (double)settings->ip_interval_us;
    json_object_set_new(limits, "ip_interval",
                        json_real(ip_interval_us > 0 ? ip_interval_us / 1000 : ip_interval_us));
    json_object_set_new(limits, "lowered", lowered_caps(settings));
    json_object_set_new(limits, "group", json_string(settings->politeness_group));
    if (settings->check_links) {
        json_object_set_new(limits, "checks_links", json_true());
    }
    char *text = mem_check(json_dumps(limits, JSON_COMPACT));
    json_decref(limits);
    return text;
}

static struct call open_call(bool create, struct open_args args)
{
    struct call call = {.script = &SCRIPT_OPEN};
    struct settings *defaults = create ? settings_new(NULL, &(struct error){""}) : NULL;
    char *limits = defaults ? limits_of(defaults) : NULL;
    args.limits = str_of(limits);
    open_args_add(&call.args, &args);
    free(limits);
    settings_release(defaults);
    return call;
}

struct call stored_settings_open_call(bool create)
{
    return open_call(create, (struct open_args){0});
}

struct call stored_settings_open_shard_call(size_t shard, size_t shards)
{
    return open_call(
        true,
        (struct open_args){.has_shard = true, .shard = (int64_t)shard, .shards = (int64_t)shards});
}

void stored_settings_add(struct command *args, const struct settings *settings, int64_t version,
                         struct loosening loosening)
{
    char *document = mem_check(json_dumps(settings->document, JSON_COMPACT));
    char *limits = limits_of(settings);
    ARGS_ADD(args, configure, .document = str_of(document), .limits = str_of(limits),
             .version = version, .loosens = loosening.loosens, .widens = loosening.widens,
             .cuts_later = loosening.cuts_later);
    free(limits);
    free(document);

    const char *key;
    json_t *index;
    json_object_foreach (settings->host_index, key, index) {
        struct str site = settings_site_of_key(settings, str_of(key));
        json_t *pace = pace_of(settings_for_key(settings, site));
        char *text = mem_check(json_dumps(pace, JSON_COMPACT));
        ARGS_ADD(args, pace, .site = site, .pace = str_of(text));
        free(text);
        json_decref(pace);
    }
}

struct settings *stored_settings_read(const redisReply *reply, int64_t *version, struct error *err)
{
    struct read_settings_reply stored = read_settings_reply_read(reply);
    struct str text = stored.document;
    json_t *document = json_loadb(text.ptr, text.len, 0, NULL);
    struct settings *settings = json_is_object(document) ? settings_new(document, err) : NULL;
    if (!json_is_object(document)) {
        error_set(err, "they are not JSON");
    }
    if (settings) {
        settings->round = stored.round;
    } else {
        error_wrap(err, "the crawl's settings are unusable");
    }
    *version = stored.version;
    json_decref(document);
    return settings;
}
