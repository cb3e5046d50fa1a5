#include "common/queue/stage/exchange_call.h"

#include "common/core/base/mem.h"
#include "common/core/job/found_link.h"
#include "common/core/job/frontier_entry.h"
#include "common/queue/calls.h"

static void read_links(struct buf *list, const redisReply *links)
{
    struct job job;
    job_init(&job);
    for (size_t i = 0; i < reply_count(links); i++) {
        struct exchange_link_reply link = exchange_link_reply_read(reply_at(links, i));
        if (frontier_entry_read(&job, link.site, link.entry)) {
            found_link_add(list, &job, link.reason);
        }
        job_clear(&job);
    }
}

void exchange_call_read(struct exchange *exchange, const redisReply *reply)
{
    struct exchange_reply offer = exchange_reply_read(reply);
    *exchange = (struct exchange){
        .prefix = offer.prefix,
        .created = offer.created,
        .id = offer.id,
        .last_id = offer.last_id,
        .chunk_size = offer.chunk_size,
        .has_overflow = offer.has_overflow,
        .is_last = offer.is_last,
        .sites = mem_resize(NULL, reply_count(offer.sites) + 1, sizeof *exchange->sites),
        .site_count = reply_count(offer.sites),
    };
    for (size_t i = 0; i < exchange->site_count; i++) {
        struct exchange_site_reply site = exchange_site_reply_read(reply_at(offer.sites, i));
        exchange->sites[i] =
            (struct exchange_site){.site = site.site, .lines = site.lines, .wanted = site.wanted};
    }
    read_links(&exchange->links, offer.links);
}

void exchange_call_report(const struct exchange *exchange, struct command *steps)
{
    struct command refills = {0};
    int64_t count = 0;
    for (size_t i = 0; i < exchange->site_count; i++) {
        const struct exchange_site *site = &exchange->sites[i];
        if (site->wanted > 0) {
            ARGS_ADD(&refills, refill, .site = site->site, .lines = buf_str(&site->refill),
                     .has_more = site->has_more, .next_priority = site->next_priority);
            count++;
        }
    }
    ARGS_ADD(steps, exchanged, .id = exchange->id, .is_other_store = exchange->is_other_store,
             .is_overtaken = exchange->is_overtaken, .count = count);
    command_append(steps, &refills);
}
