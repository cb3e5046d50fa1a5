#include "common/queue/lease/deliveries.h"

#include <sys/param.h>

#include "common/core/base/mem.h"
#include "common/core/policy/render_mode.h"
#include "common/queue/stage/stage_entry.h"

enum {
    MOST_PER_TURN = 512,
    BYTES_PER_TURN = 8 << 20,
    QUICK_US = 1000000,         /* lua/lib/limits/strain.lua judges any slower answer by its time */
    BYTES_PER_STEP = 512 << 10, /* since a step finds room in the backlog whole or not at all */
    STEPS_PER_BACKLOG = 8
};

struct delivery {
    STAILQ_ENTRY(delivery) link;
    struct lease_result lease_result;
    char name[STAGE_ENTRY_NAME_SIZE]; /* of the job, and of its capture */
    struct buf entry, json, capture;
    int64_t weight; /* in the backlog */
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

void deliveries_add(struct deliveries *deliveries, struct worker *worker, int64_t room,
                    const struct lease_result *lease_result, struct stage_job *stage_job,
                    struct buf *capture)
{
    struct delivery *delivery = mem_new(sizeof *delivery);
    delivery->lease_result = *lease_result;
    stage_entry_name(delivery->name, worker->id, lease_result->lease_id);
    stage_job->capture_bytes = (int64_t)capture->len;
    /* A page that waits for a browser is outside the backlog, and would be overwritten. */
    if (may_be_fetched_again(stage_job) && !render_mode_is_used(worker->settings)) {
        int64_t most = worker->settings->max_backlog;
        stage_job->capture = capture_ring_put(&worker->shared->ring, capture,
                                              MAX(most - room, 0) + deliveries->weight, most);
    }
    if (capture->len) {
        stage_job->capture = mem_strdup(delivery->name);
    }
    delivery->capture = *capture;
    *capture = (struct buf){0};
    stage_job->lease_id = lease_result->lease_id;
    stage_job_write(stage_job, &delivery->json);
    delivery->weight =
        stage_entry_write(stage_job, delivery->name, delivery->json.len, &delivery->entry);
    deliveries->weight += delivery->weight;
    *deliveries->unsent_bytes += delivery->capture.len;
    STAILQ_INSERT_TAIL(&deliveries->all, delivery, link);
}

void deliveries_drop(struct deliveries *deliveries, size_t count)
{
    for (struct delivery *first; count > 0 && (first = STAILQ_FIRST(&deliveries->all)); count--) {
        STAILQ_REMOVE_HEAD(&deliveries->all, link);
        deliveries->weight -= first->weight;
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

/* Whether it shows only that its site is well, as most results do. */
static bool is_plain(const struct delivery *delivery)
{
    const struct lease_result *of = &delivery->lease_result;
    return of->sign == SIGN_WITNESS && of->strikes < 0 && !of->failed && !of->backoff_ms &&
           of->response_us > 0 && of->response_us < QUICK_US;
}

static int by_lease(const void *left, const void *right)
{
    int64_t a = (*(struct delivery *const *)left)->lease_result.lease_id;
    int64_t b = (*(struct delivery *const *)right)->lease_result.lease_id;
    return (a > b) - (a < b);
}

/* Lists the chosen deliveries, with those of one run together. A result that is not plain keeps its
 * place, since what came before and after it shows whether its origin is down. */
static void sort_chosen(struct deliveries *deliveries, struct delivery **chosen)
{
    size_t count = deliveries->chosen;
    for (size_t i = 0; i < count; i++) {
        chosen[i] = STAILQ_FIRST(&deliveries->all);
        STAILQ_REMOVE_HEAD(&deliveries->all, link);
    }
    for (size_t from = 0, to = 0; from < count; from = ++to) {
        while (to < count && is_plain(chosen[to])) {
            to++;
        }
        qsort(chosen + from, to - from, sizeof(struct delivery *), by_lease);
    }
    while (count-- > 0) {
        STAILQ_INSERT_HEAD(&deliveries->all, chosen[count], link);
    }
}

static bool are_alike(const struct delivery *a, const struct delivery *b)
{
    return a->lease_result.run_id == b->lease_result.run_id &&
           a->lease_result.reused == b->lease_result.reused && is_plain(a) && is_plain(b);
}

/* Adds a step for the first delivery and those like it, which costs Redis far less than one for
 * each. Returns how many it has. */
static size_t add_step(struct command *args, struct delivery **rest, size_t count,
                       int64_t most_weight)
{
    struct lease_result sum = rest[0]->lease_result;
    int64_t weight = rest[0]->weight;
    size_t taken = 1;
    for (; taken < count && are_alike(rest[0], rest[taken]) &&
           weight + rest[taken]->weight <= most_weight;
         taken++) {
        weight += rest[taken]->weight;
        sum.bytes += rest[taken]->lease_result.bytes;
        sum.at_us = MAX(sum.at_us, rest[taken]->lease_result.at_us);
    }
    ARGS_ADD(args, deliver, .entry = buf_str(&rest[0]->entry), .bytes = weight,
             .count = (int64_t)taken - 1);
    lease_result_add(args, &sum);
    for (size_t i = 1; i < taken; i++) {
        ARGS_ADD(args, alike, .lease_id = rest[i]->lease_result.lease_id,
                 .entry = buf_str(&rest[i]->entry),
                 .response_us = rest[i]->lease_result.response_us);
    }
    return taken;
}

void deliveries_add_to_call(struct deliveries *deliveries, struct worker *worker, struct call *call)
{
    struct delivery *chosen[MOST_PER_TURN];
    size_t count = deliveries->chosen;
    sort_chosen(deliveries, chosen);
    for (size_t i = 0; i < count;) {
        i += add_step(&call->args, chosen + i, count - i,
                      MIN(worker->settings->max_backlog / STEPS_PER_BACKLOG, BYTES_PER_STEP));
    }
    capture_ring_flush(&worker->shared->ring);
    for (size_t i = 0; i < count; i++) {
        struct str name = str_of(chosen[i]->name);
        mset_add(&call->mset, worker_key(worker, KEY_JOB), name, buf_str(&chosen[i]->json));
        if (chosen[i]->capture.len) {
            mset_add(&call->mset, worker_key(worker, KEY_CAPTURE), name,
                     buf_str(&chosen[i]->capture));
        }
    }
}
