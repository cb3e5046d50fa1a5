#include "common/queue/stage/render_queue.h"

#include "common/core/base/mem.h"
#include "common/core/job/identity.h"
#include "common/queue/lease/jar.h"

struct render_shard {
    struct render_queue *queue;
    struct worker *worker;
    LIST_HEAD(, render_page) pages;
    bool is_blocked; /* in BLPOP */
    bool is_full;    /* the parsers are behind, so it waits for its next heartbeat */
    bool is_claiming;
};

static const struct stage_hooks WITH_CAPTURES = {0};

static void claim_more(struct render_queue *queue);

static void call(struct render_page *page, struct call call, call_reply_fn *on_reply)
{
    call.on_reply = on_reply;
    call.context = page;
    worker_call(page->shard->worker, WORKER_MAIN, call);
}

static struct call turn_call(const struct render_shard *shard, int64_t most, struct str popped)
{
    struct call turn = {.script = &SCRIPT_RENDERER_TURN};
    ARGS_ADD(&turn.args, renderer_turn, .worker = str_of(shard->worker->id), .popped = popped,
             .most = most);
    return turn;
}

static void page_free(struct render_page *page)
{
    struct render_queue *queue = page->shard->queue;
    LIST_REMOVE(page, link);
    queue->taken--;
    queue->doubted -= page->claim.is_again;
    gauge_set_busy(&queue->group.shared.gauge, queue->taken >= queue->most);
    claim_drop_jobs(&page->claim);
    command_clear(&page->claim.abandoned);
    settings_release(page->settings);
    buf_clear(&page->cookies);
    buf_clear(&page->json);
    buf_clear(&page->capture);
    free(page);
}

static void on_finished(void *context, redisReply **reply)
{
    struct render_page *page = context;
    struct render_queue *queue = page->shard->queue;
    (void)reply;
    page_free(page);
    claim_more(queue);
}

/* A caller's cookies end with its chain, so they travel with its job. */
static void add_cookies(struct command *steps, struct job *job, struct str lines)
{
    enum identity_jar jar = identity_jar(job);
    while (lines.len && (jar == IDENTITY_CRAWL_JAR || jar == IDENTITY_NAMED_JAR)) {
        jar_add_change(steps, &(struct jar_change){
                                  .jar = jar == IDENTITY_NAMED_JAR ? job->spec.jar : NULL,
                                  .line = str_cut(&lines, '\n'),
                              });
    }
}

void render_page_finish(struct render_page *page, struct buf *capture, struct str cookies)
{
    const struct worker *worker = page->shard->worker;
    struct stage_job *stage_job = &page->job->stage_job;
    struct call turn = turn_call(page->shard, 0, STR_NONE);
    struct buf entry = {0};
    char name[STAGE_ENTRY_NAME_SIZE];
    stage_entry_name(name, worker->id, stage_job->lease_id);
    page->is_with_owner = false;
    page->capture = *capture;
    *capture = (struct buf){0};
    free(stage_job->capture);
    stage_job->capture = mem_strdup(name);
    stage_job->capture_bytes = (int64_t)page->capture.len;
    stage_job_write(stage_job, &page->json);
    stage_entry_write(stage_job, name, page->json.len, &entry);
    mset_add(&turn.mset, worker_key(worker, KEY_JOB), str_of(name), buf_str(&page->json));
    if (page->capture.len) {
        mset_add(&turn.mset, worker_key(worker, KEY_CAPTURE), str_of(name),
                 buf_str(&page->capture));
    }
    add_cookies(&turn.args, &stage_job->job, cookies);
    ARGS_ADD(&turn.args, rendered, .lease_id = stage_job->lease_id, .entry = buf_str(&entry));
    call(page, turn, on_finished);
    buf_clear(&entry);
}

void render_page_refetch(struct render_page *page)
{
    const struct stage_job *stage_job = &page->job->stage_job;
    struct call turn = turn_call(page->shard, 0, STR_NONE);
    struct admission_place place;
    page->is_with_owner = false;
    admission_place_init(&place, page->settings, &stage_job->job);
    ARGS_ADD(&turn.args, refetch, .lease_id = stage_job->lease_id, .site = place.site,
             .entry = place.entry, .priority = job_priority(&stage_job->job));
    call(page, turn, on_finished);
    admission_place_clear(&place);
}

static void on_cookies(void *context, redisReply **reply)
{
    struct render_page *page = context;
    const struct render_queue_hooks *hooks = &page->shard->queue->hooks;
    if (page->shard->worker->leaving) {
        return;
    }
    buf_add(&page->cookies, identity_jar(&page->job->stage_job.job) == IDENTITY_CHAIN_JAR
                                ? STR_NONE
                                : reply_str(*reply));
    page->settings = settings_retain(page->shard->worker->settings);
    page->is_with_owner = true;
    hooks->on_page(hooks->context, page);
}

static void on_job(void *context, redisReply **reply)
{
    struct render_page *page = context;
    claim_take_jobs(&page->claim, &WITH_CAPTURES, *reply);
    *reply = NULL;
    claim_read_ring(&page->claim, &page->shard->worker->shared->ring,
                    page->shard->worker->settings);
    page->job = page->claim.jobs;
    const struct job *job = &page->job->stage_job.job;
    if (!page->claim.count) {
        struct call turn = turn_call(page->shard, 0, STR_NONE);
        command_append(&turn.args, &page->claim.abandoned);
        call(page, turn, on_finished);
    } else if (!page->job->capture.ptr) {
        stage_job_fail_rendering(&page->job->stage_job, "every renderer that took it died");
        render_page_finish(page, &(struct buf){0}, STR_NONE);
    } else {
        struct call reading = {.script = &SCRIPT_JAR_READ};
        ARGS_ADD(&reading.args, jar_read, .host = url_host(&job->url),
                 .jar = identity_jar(job) == IDENTITY_NAMED_JAR ? str_of(job->spec.jar) : STR_NONE);
        call(page, reading, on_cookies);
    }
}

static void block(struct render_shard *shard);

static void on_claimed(void *context, redisReply **reply)
{
    struct render_page *page = context;
    struct render_shard *shard = page->shard;
    struct render_queue *queue = shard->queue;
    struct stage_turn_reply turn = stage_turn_reply_read(*reply);
    shard->is_claiming = false;
    worker_note_version(shard->worker, turn.version);
    if (reply_count(turn.entries)) {
        claim_read(&page->claim, &turn);
        queue->doubted += page->claim.is_again;
        gauge_set_busy(&queue->group.shared.gauge, queue->taken >= queue->most);
        struct command getting =
            claim_ask_jobs(&page->claim, &WITH_CAPTURES, worker_key(shard->worker, KEY_JOB),
                           worker_key(shard->worker, KEY_CAPTURE));
        call(page, (struct call){.args = getting}, on_job);
    } else {
        shard->is_full = str_is(turn.kind, "full") && page->is_wanted;
        page_free(page);
        if (!str_is(turn.kind, "full")) {
            block(shard);
        }
    }
    claim_more(queue);
}

static bool has_room(const struct render_queue *queue)
{
    return queue->taken < queue->most && !queue->doubted;
}

/* Without room it only puts back what BLPOP has taken. */
static void claim(struct render_shard *shard, struct str popped)
{
    struct render_page *page = mem_new(sizeof *page);
    bool is_wanted = has_room(shard->queue);
    page->shard = shard;
    page->is_wanted = is_wanted;
    LIST_INSERT_HEAD(&shard->pages, page, link);
    shard->queue->taken++;
    shard->is_claiming = true;
    call(page, turn_call(shard, is_wanted, popped), on_claimed);
}

static void on_popped(void *context, redisReply **reply)
{
    struct render_shard *shard = context;
    shard->is_blocked = false;
    if (reply_count(*reply) && !shard->worker->leaving) {
        claim(shard, reply_str(reply_at(*reply, 1)));
    } else {
        block(shard);
    }
}

static void block(struct render_shard *shard)
{
    struct call blocking = {
        .block_ms = WORKER_BLOCK_S * 1000, .on_reply = on_popped, .context = shard};
    if (shard->worker->leaving) {
        return;
    }
    command_add(&blocking.args, STR("BLPOP"));
    command_add_joined(&blocking.args, worker_key(shard->worker, KEY_AGAIN), STR("render"));
    command_add(&blocking.args, worker_key(shard->worker, KEY_RENDER));
    command_add_int(&blocking.args, WORKER_BLOCK_S);
    shard->is_blocked = true;
    worker_call(shard->worker, WORKER_WAIT, blocking);
}

static void claim_more(struct render_queue *queue)
{
    for (size_t i = 0; i < queue->shard_count && has_room(queue); i++) {
        struct render_shard *shard = queue->shards[queue->next++ % queue->shard_count];
        const struct worker *worker = shard->worker;
        if (worker->joined && !worker->leaving && !worker->loading && !shard->is_blocked &&
            !shard->is_claiming && !shard->is_full) {
            claim(shard, STR_NONE);
        }
    }
}

static void on_tick(void *context)
{
    struct render_shard *shard = context;
    shard->is_full = false;
    claim_more(shard->queue);
}

static void take_back_pages(struct render_shard *shard)
{
    const struct render_queue_hooks *hooks = &shard->queue->hooks;
    struct render_page *page;
    LIST_FOREACH (page, &shard->pages, link) {
        if (page->is_with_owner) {
            page->is_with_owner = false;
            hooks->on_void(hooks->context, page);
        }
    }
}

static void on_lost(void *context)
{
    struct render_shard *shard = context;
    take_back_pages(shard);
    for (struct render_page *next, *page = LIST_FIRST(&shard->pages); page; page = next) {
        next = LIST_NEXT(page, link);
        page_free(page);
    }
    shard->is_blocked = shard->is_claiming = false;
}

static struct worker_hooks on_worker(void *context, struct worker *worker)
{
    struct render_queue *queue = context;
    struct render_shard *shard = mem_new(sizeof *shard);
    *shard = (struct render_shard){.queue = queue, .worker = worker};
    queue->shards[queue->shard_count++] = shard;
    return (struct worker_hooks){on_tick, on_lost, shard};
}

void render_queue_start(struct render_queue *queue, struct service *service,
                        const struct endpoint *endpoint, size_t most,
                        struct render_queue_hooks hooks)
{
    *queue = (struct render_queue){.hooks = hooks, .most = most};
    worker_group_start(&queue->group, service, endpoint, "render", on_worker, queue);
}

void render_queue_drain(struct render_queue *queue)
{
    for (size_t i = 0; i < queue->shard_count; i++) {
        take_back_pages(queue->shards[i]);
        worker_leave(queue->shards[i]->worker);
    }
}

void render_queue_stop(struct render_queue *queue)
{
    worker_group_stop(&queue->group);
    for (size_t i = 0; i < queue->shard_count; i++) {
        on_lost(queue->shards[i]);
    }
}

void render_queue_clear(struct render_queue *queue)
{
    for (size_t i = 0; i < queue->shard_count; i++) {
        free(queue->shards[i]);
    }
    worker_group_clear(&queue->group);
}
