/* What a fetcher tells the fleet beside the ends of its leases: origins, cookies and windows. */
#include <inttypes.h>
#include <xxhash.h>

#include "common/core/base/mem.h"
#include "common/core/job/frontier_entry.h"
#include "common/queue/lease/leaser.h"

/* Returns the site of `url`, and appends its origin as a frontier entry has it. */
static struct str locate(const struct leaser *leaser, const struct url *url, struct buf *origin)
{
    struct str site = settings_site(leaser->worker->settings, url_host(url));
    frontier_entry_write_origin(url, site, origin);
    return site;
}

void leaser_origin_up(struct leaser *leaser, const struct url *url, struct str robots_text,
                      int64_t crawl_delay_ms)
{
    struct buf origin = {0};
    struct str site = locate(leaser, url, &origin);
    XXH128_hash_t hash = XXH3_128bits(robots_text.ptr, robots_text.len);
    char *digest = mem_printf("%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    ARGS_ADD(leaser_steps(leaser), up, .site = site, .origin = buf_str(&origin),
             .digest = robots_text.len ? str_of(digest) : STR_NONE, .robots_txt = robots_text,
             .crawl_delay = crawl_delay_ms);
    free(digest);
    buf_clear(&origin);
}

void leaser_origin_failing(struct leaser *leaser, const struct url *url, const char *cause,
                           const char *detail, bool for_good)
{
    struct buf origin = {0};
    struct str site = locate(leaser, url, &origin);
    ARGS_ADD(leaser_steps(leaser), failing, .site = site, .origin = buf_str(&origin),
             .cause = str_of(cause), .detail = str_of(detail), .for_good = for_good);
    buf_clear(&origin);
}

void leaser_origin_answers(struct leaser *leaser, const struct url *url)
{
    struct buf origin = {0};
    struct str site = locate(leaser, url, &origin);
    ARGS_ADD(leaser_steps(leaser), answers, .site = site, .origin = buf_str(&origin));
    buf_clear(&origin);
}

void leaser_origin_forget(struct leaser *leaser, const struct url *url)
{
    struct buf origin = {0};
    struct str site = locate(leaser, url, &origin);
    ARGS_ADD(leaser_steps(leaser), forget, .site = site, .origin = buf_str(&origin));
    buf_clear(&origin);
}

static void on_text(void *context, redisReply **reply)
{
    const struct leaser_lookup *lookup = context;
    lookup->on_text(lookup->context, reply_str(*reply));
}

void leaser_get_robots(struct leaser *leaser, struct str digest, struct leaser_lookup *lookup)
{
    struct call call = {.on_reply = on_text, .context = lookup};
    command_add(&call.args, STR("GET"));
    command_add_joined(&call.args, worker_key(leaser->worker, KEY_ROBOTS), digest);
    worker_call(leaser->worker, WORKER_MAIN, call);
}

void leaser_get_cookies(struct leaser *leaser, const char *jar, struct str host,
                        struct leaser_lookup *lookup)
{
    struct call call = {.script = &SCRIPT_JAR_READ, .on_reply = on_text, .context = lookup};
    ARGS_ADD(&call.args, jar_read, .host = host, .jar = str_of(jar));
    worker_call(leaser->worker, WORKER_MAIN, call);
}

void leaser_cookies_used(struct leaser *leaser, const char *jar, struct str domain, struct str path)
{
    ARGS_ADD(leaser_steps(leaser), cookies_used, .domain = domain, .path = path,
             .jar = str_of(jar));
}

void leaser_cookie(struct leaser *leaser, const struct jar_change *change)
{
    jar_add_change(leaser_steps(leaser), change);
}

void leaser_window(struct leaser *leaser, const char *text, const struct window_week *week)
{
    json_t *spans = json_array();
    for (size_t i = 0; i < week->count; i++) {
        json_array_append_new(spans, json_pack("[II]", (json_int_t)week->spans[i].opens_ms,
                                               (json_int_t)week->spans[i].closes_ms));
    }
    char *json = mem_check(json_dumps(spans, JSON_COMPACT));
    ARGS_ADD(leaser_steps(leaser), window, .text = str_of(text), .spans = str_of(json));
    free(json);
    json_decref(spans);
}
