#include "common/queue/lease/deliveries.h"

#include "common/core/base/mem.h"
#include "common/core/policy/render_mode.h"
#include "common/queue/stage/stage_entry.h"

enum {
    MOST_PER_TURN = 512,
    BYTES_PER_TURN = 8 << 20
};

struct delivery {
    STAILQ_ENTRY(delivery) link;
    struct lease_result lease_result;
    char name[STAGE_ENTRY_NAME_SIZE]; /* of the job, and of its capture */
    struct buf entry, json, capture;
    int64_t weight;   /* in the backlog */
    bool may_be_lost; /* its capture */
    struct capture_handle handle;
};

void deliveries_init(struct deliveries *deliveries, size_t *unsent_bytes)
{
    *deliveries = (struct deliveries){.unsent_bytes = unsent_bytes};
    STAILQ_INIT(&deliveries->all);
}

/* A job whose capture has been lost comes back as JOB_RESENT, so that happens to it only once. */
static bool may_be_fetched_again(const struct stage_job *stage_job)
{
    const struct job *job = &stage_job->job;
    return record_get_int(&stage_job->record, RECORD_STATUS) == 200 && job_is_get(job) &&
           !job->spec.reply_to &&
           !(job->flags & (JOB_RESENT | JOB_LOGIN | JOB_CHECK | JOB_RESOURCE | JOB_RENDER));
}

void deliveries_add(struct deliveries *deliveries, const char *id,
                    const struct lease_result *lease_result, struct stage_job *stage_job,
                    struct buf *capture)
{
    struct delivery *delivery = mem_new(sizeof *delivery);
    delivery->lease_result = *lease_result;
    delivery->may_be_lost = may_be_fetched_again(stage_job);
    delivery->capture = *capture;
    *capture = (struct buf){0};
    stage_entry_name(delivery->name, id, lease_result->lease_id);
    if (delivery->capture.len) {
        stage_job->capture = mem_strdup(delivery->name);
        stage_job->capture_bytes = (int64_t)delivery->capture.len;
    }
    stage_job->lease_id = lease_result->lease_id;
    stage_job_write(stage_job, &delivery->json);
    delivery->weight =
        stage_entry_write(stage_job, delivery->name, delivery->json.len, &delivery->entry);
    *deliveries->unsent_bytes += delivery->capture.len;
    STAILQ_INSERT_TAIL(&deliveries->all, delivery, link);
}

void deliveries_drop(struct deliveries *deliveries, size_t count)
{
    for (struct delivery *first; count > 0 && (first = STAILQ_FIRST(&deliveries->all)); count--) {
        STAILQ_REMOVE_HEAD(&deliveries->all, link);
        *deliveries->unsent_bytes -= first->capture.len;
        buf_clear(&first->entry);
        buf_clear(&first->json);
        buf_clear(&first->capture);
        free(first);
    }
}

int64_t deliveries_first_weight(const struct deliveries *deliveries)
{
    return STAILQ_EMPTY(&deliveries->all) ? 0 : STAILQ_FIRST(&deliveries->all)->weight;
}

int64_t deliveries_choose(struct deliveries *deliveries, int64_t room)
{
    const struct delivery *delivery;
    int64_t weight = 0;
    deliveries->chosen = 0;
    STAILQ_FOREACH (delivery, &deliveries->all, link) {
        if (deliveries->chosen == MOST_PER_TURN || weight >= BYTES_PER_TURN) {
            break;
        }
        weight += delivery->weight;
        if (weight >= room) {
            return delivery->weight;
        }
        deliveries->chosen++;
    }
    return 0;
}

void deliveries_add_to_call(const struct deliveries *deliveries, struct str job_prefix,
                            struct str capture_prefix, struct capture_ring *ring,
                            const struct settings *settings, struct call *call)
{
    struct capture_parcel parcels[MOST_PER_TURN];
    struct delivery *delivery = STAILQ_FIRST(&deliveries->all);
    /* A page that waits for a browser is outside the backlog, and would be overwritten. */
    bool uses_ring = ring->is_writer && deliveries->chosen && !render_mode_is_used(settings);
    for (size_t i = 0; i < deliveries->chosen; i++, delivery = STAILQ_NEXT(delivery, link)) {
        parcels[i] = (struct capture_parcel){buf_str(&delivery->capture),
                                             delivery->may_be_lost ? &delivery->handle : NULL};
    }
    capture_ring_put(ring, parcels, uses_ring ? deliveries->chosen : 0, settings->max_backlog);
    delivery = STAILQ_FIRST(&deliveries->all);
    for (size_t i = 0; i < deliveries->chosen; i++, delivery = STAILQ_NEXT(delivery, link)) {
        ARGS_ADD(&call->args, deliver, .entry = buf_str(&delivery->entry),
                 .bytes = delivery->weight);
        lease_result_add(&call->args, &delivery->lease_result);
        mset_add(&call->mset, job_prefix, str_of(delivery->name), buf_str(&delivery->json));
        if (parcels[i].value.len) {
            mset_add(&call->mset, capture_prefix, str_of(delivery->name), parcels[i].value);
        }
    }
}
