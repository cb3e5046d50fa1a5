#include "common/queue/control/site_search.h"

#include "common/core/base/mem.h"

static bool search_shard(const struct site_search *search, struct control *control, size_t shard,
                         const char *among, struct error *err)
{
    struct str text = strcmp(among, "named") == 0 ? search->named : search->text;
    char *cursor = mem_strdup("0");
    int64_t wanted = search->most;
    const redisReply *reply;
    do {
        struct call call = {.script = &SCRIPT_HOSTS};
        ARGS_ADD(&call.args, hosts, .among = str_of(among), .search = text,
                 .cursor = str_of(cursor), .most = wanted);
        reply = control_call_shard(control, shard, call, err);
        struct hosts_reply found = hosts_reply_read(reply);
        for (size_t i = 0; i < reply_count(found.sites); i++, wanted--) {
            struct site_status site = site_status_read(reply_at(found.sites, i), search->settings);
            search->on_site(search->context, &site);
        }
        free(cursor);
        cursor = str_dup(found.cursor);
    } while (reply && wanted > 0 && !str_is(str_of(cursor), "0"));
    free(cursor);
    return reply != NULL;
}

bool site_search_run(const struct site_search *search, struct control *control, struct error *err)
{
    bool ok = control_count_shards(control, err);
    if (ok && search->named.ptr) {
        ok = search_shard(search, control, shard_of_site(search->named, control->shards), "named",
                          err);
    }
    /* A hub that has shards has no sites of its own. */
    for (size_t shard = control->shards ? 1 : SHARD_HUB; ok && shard <= control->shards; shard++) {
        ok = search_shard(search, control, shard, "paused", err) &&
             search_shard(search, control, shard, search->text.len ? "waiting" : "fullest", err);
    }
    return ok;
}
