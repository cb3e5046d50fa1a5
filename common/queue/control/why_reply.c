#include "common/queue/control/why_reply.h"

#include <sys/param.h>

#include "common/core/base/json_text.h"
#include "common/core/job/frontier_entry.h"
#include "common/queue/admit/admission.h"

enum {
    MOST_ASKED_ORIGINS = WHY_REPLY_MOST_ORIGINS - 2 /* the script adds two that it knows of */
};

bool why_reply_read_roots(json_t *roots, struct control *control, struct error *err)
{
    for (size_t shard = 0; shard <= control->shards; shard++) {
        struct call call = {0};
        command_add(&call.args, STR("SMEMBERS"));
        control_add_key(&call.args, control, shard, KEY_ROOTS);
        const redisReply *reply = control_call_shard(control, shard, call, err);
        if (!reply) {
            return false;
        }
        for (size_t i = 0; i < reply_count(reply); i++) {
            struct str root = reply_str(reply_at(reply, i));
            json_array_append_new(roots, json_stringn(root.ptr, root.len));
        }
    }
    return true;
}

static void add_origin(struct command *args, const struct url *url, struct str site)
{
    struct buf origin = {0};
    frontier_entry_write_origin(url, site, &origin);
    command_add(args, buf_str(&origin));
    buf_clear(&origin);
}

static struct call url_call(const struct url *url, struct str site)
{
    struct call call = {.script = &SCRIPT_WHY_URL};
    struct buf quoted = {0};
    struct buf origin = {0};
    json_text_string(&quoted, url_href(url));
    frontier_entry_write_origin(url, site, &origin);
    ARGS_ADD(&call.args, why_url, .href = url_href(url), .quoted = buf_str(&quoted), .site = site,
             .origin = buf_str(&origin), .target = url_target(url),
             .fingerprint = (int64_t)url_fingerprint(url),
             .path = (int64_t)admission_path_digest(url));
    buf_clear(&origin);
    buf_clear(&quoted);
    return call;
}

bool why_reply_read_url(struct why_reply_url *found, struct control *control,
                        const struct settings *settings, const struct url *url, struct error *err)
{
    /* The hub has the inbox and the invalid jobs. Everything else is on the site's shard. */
    struct str site = settings_site(settings, url_host(url));
    const redisReply *reply = control_call(control, url_call(url, site), err);
    if (reply && control->shards && !reply_get(reply, "place") && !reply_get(reply, "dead")) {
        reply = control_call_shard(control, shard_of_site(site, control->shards),
                                   url_call(url, site), err);
    }
    *found = (struct why_reply_url){
        .is_seen = reply_get_int(reply, "seen"),
        .place = reply_get_str(reply, "place"),
        .has_renderer = reply_get_int(reply, "has_renderer"),
        .may_be_waiting = reply_get_int(reply, "unsearched"),
        .process = reply_get_str(reply, "process"),
        .position = reply_get_int(reply, "position"),
        .due_ms = reply_get_int(reply, "later_at"),
        .dead = reply_get_str(reply, "dead"),
        .site = site_status_read(reply_get(reply, "site"), settings),
        .robots_text = reply_get_str(reply_get(reply, "origin"), "text"),
        .pages = reply_get_int(reply, "pages"),
        .site_pages = reply_get_int(reply, "site_pages"),
        .query_variants = reply_get_int(reply, "variants"),
        .tallies = reply_get(reply, "tallies"),
    };
    return reply != NULL;
}

int64_t why_reply_tally(const struct why_reply_url *found, const char *name)
{
    return reply_get_int(found->tallies, name);
}

/* Redis has no list of a site's origins, so it is asked for the usual ones and the seeds'. */
static void add_likely_origins(struct command *args, struct url url, const json_t *roots,
                               struct str site)
{
    add_origin(args, &url, site);
    url.https = false;
    url.port = url.port == 443 ? 80 : url.port;
    add_origin(args, &url, site);

    struct url root = {0};
    for (size_t i = 0; i < json_array_size(roots) && args->count < MOST_ASKED_ORIGINS; i++) {
        if (url_parse(&root, str_of(json_string_value(json_array_get(roots, i))), NULL) &&
            str_equal(url_host(&root), url_host(&url))) {
            add_origin(args, &root, site);
        }
    }
    url_clear(&root);
}

static struct why_reply_origin read_origin(const redisReply *origin)
{
    return (struct why_reply_origin){
        .name = reply_get_str(origin, "name"),
        .failure = reply_get_str(origin, "failure"),
        .is_asking = str_is(reply_get_str(origin, "standing"), "asking"),
        .has_robots_txt = reply_get_int(origin, "has_robots_txt"),
        .expires_ms = reply_get_int(origin, "expires"),
        .crawl_delay_ms = reply_get_int(origin, "crawl_delay"),
    };
}

bool why_reply_read_site(struct why_reply_site *found, struct control *control,
                         const struct settings *settings, const struct url *url,
                         const json_t *roots, struct error *err)
{
    struct str site = settings_site(settings, url_host(url));
    struct call call = {.script = &SCRIPT_WHY_HOST};
    ARGS_ADD(&call.args, why_host, .site = site);
    add_likely_origins(&call.args, *url, roots, site);
    const redisReply *reply =
        control_call_shard(control, shard_of_site(site, control->shards), call, err);
    const redisReply *origins = why_host_reply_read(reply).origins;
    struct missing_reply missing = missing_reply_read(why_host_reply_read(reply).missing);
    found->missing_pages = missing.pages;
    found->missing_detail = missing.detail;
    found->has_crawl = reply_count(reply) > 0;
    found->site = site_status_read(why_host_reply_read(reply).site, settings);
    found->origin_count = MIN(reply_count(origins), WHY_REPLY_MOST_ORIGINS);
    for (size_t i = 0; i < found->origin_count; i++) {
        found->origins[i] = read_origin(reply_at(origins, i));
    }
    return reply != NULL;
}
