#include "fetcher/task.h"

#include <sys/param.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/job/frontier_entry.h"
#include "common/core/job/identity.h"
#include "common/io/log.h"
#include "common/queue/fleet/event_log.h"
#include "fetcher/cookies.h"
#include "fetcher/probe.h"

static void task_free(struct task *task)
{
    LIST_REMOVE(task, link);
    download_free(task->download);
    request_clear(&task->request);
    stage_job_clear(&task->stage_job);
    settings_release(task->settings);
    free(task->robots_digest);
    free(task);
}

/* A seed of `trawl crawl` stands for a whole site, which is missing if the seed cannot be sent. In
 * a fleet it is one producer's job among many, and its record is the answer. */
static bool misses_site(const struct task *task, const struct result *result)
{
    const struct job *job = &task->stage_job.job;
    const struct record *record = &task->stage_job.record;
    return !result->sent && !job->parent && !(job->flags & (JOB_LOGIN | JOB_LEAF)) &&
           str_is(record_get(record, RECORD_OUTCOME), "failed") &&
           !result_has_error(result, "cancelled") && !result_has_error(result, "interrupted") &&
           !result_has_error(result, "crashed") && !job->spec.reply_to &&
           (job->spec.follow == SPEC_UNSET ? task->settings->follow : job->spec.follow) &&
           task->settings->max_depth != 0 && settings_are_of_folder(task->settings);
}

/* Hands the job, which has its record by now, to the parsers. */
static void deliver(struct task *task, struct result *result)
{
    task->stage_job.job.flags |= misses_site(task, result) ? JOB_MISSED : 0;
    if (task->tasks->is_verbose) {
        struct buf line = {0};
        event_log_describe_page(&task->stage_job,
                                record_get(&task->stage_job.record, RECORD_OUTCOME).ptr, &line);
        log_info("%s", buf_text(&line));
        buf_clear(&line);
    }
    leaser_deliver(task->tasks->leaser, &task->lease_result, &task->stage_job, &result->capture);
}

/* Ends the job with an error, without counting an attempt. */
static void deliver_error(struct task *task, struct result *result)
{
    result_make_record(result, &task->stage_job, task->settings->round,
                       leaser_now_ms(task->tasks->leaser), result->error, result->detail.text);
    deliver(task, result);
}

static struct probe probe_of(struct task *task)
{
    return (struct probe){task->tasks->leaser, task->settings, &task->stage_job.job, &task->request,
                          &task->lease_result};
}

static void end_attempt(struct task *task, struct result *result)
{
    struct leaser *leaser = task->tasks->leaser;
    struct attempt attempt = {
        .stage_job = &task->stage_job,
        .request = &task->request,
        .settings = task->host_settings,
        .round = task->settings->round,
        .began_ms = task->began_ms,
        .ended_ms = leaser_now_ms(leaser),
        .random = uv_hrtime(),
        .lease_result = &task->lease_result,
    };
    struct retry_decision decision = attempt_conclude(&attempt, result);
    if (task->stage_job.job.flags & JOB_ANY_PROBE) {
        struct probe probe = probe_of(task);
        probe_conclude(&probe, result, &decision);
    } else if (decision.retry) {
        leaser_requeue(leaser, &task->lease_result, &task->stage_job.job, decision.wait_ms);
    } else {
        deliver(task, result);
    }
}

static void on_end(void *context, struct result *result)
{
    struct task *task = context;
    struct tasks *tasks = task->tasks;
    cookies_keep(tasks->leaser, &task->stage_job.job, &task->request, result);
    if (task->has_moved) {
        leaser_readdress(tasks->leaser, &task->lease_result, str_of(task->address));
    } else if (task->was_stopped && result->error) {
        task->lease_result.tried = result->sent;
        leaser_requeue(tasks->leaser, &task->lease_result, &task->stage_job.job, 0);
    } else {
        end_attempt(task, result);
    }
    task_free(task);
    http_set_unsent_bytes(tasks->http, tasks->leaser->shared->unsent_bytes);
}

static void on_result(void *context, struct result *result)
{
    struct task *task = context;
    task->transfer = NULL;
    if (task->download) {
        download_end(task->download, result);
    } else {
        on_end(task, result);
    }
}

static enum body_use on_body(void *context, struct result *result, int64_t length, struct str more)
{
    return download_offer(((struct task *)context)->download, result, length, more);
}

static void on_room(void *context)
{
    struct task *task = context;
    if (task->transfer) {
        http_resume(task->transfer);
    }
}

/* Since the job was leased, its visiting window may have closed, or this process may have been
 * frozen for so long that the fleet gave its leases to another fetcher. */
static bool on_sending(void *context)
{
    struct task *task = context;
    struct tasks *tasks = task->tasks;
    task->was_stopped =
        !worker_is_trusted(tasks->worker) ||
        !hours_are_open(&tasks->hours, task->host_settings->window, leaser_now_ms(tasks->leaser));
    if (task->reports_write && !task->was_stopped) {
        leaser_note_writing(tasks->leaser, &task->lease_result);
    }
    return !task->was_stopped;
}

/* The lease has taken the limit of one address, so a request to another needs a new lease. */
static bool on_address(void *context, struct str address)
{
    struct task *task = context;
    task->has_moved = task->checks_address && !str_is(address, task->address);
    if (task->has_moved) {
        snprintf(task->address, sizeof task->address, "%.*s", STR_ARG(address));
    }
    return !task->has_moved;
}

/* Ends the task without a request, with `cause` as the error. */
static void end_unsent(struct task *task, struct str cause, struct str detail)
{
    struct job *job = &task->stage_job.job;
    struct result result;
    if (str_starts(cause, "down:")) {
        job->flags |= JOB_MISSED;
        cause = str_skip(cause, strlen("down:"));
    }
    char *error = str_dup(cause);
    result_init(&result, error, detail);
    result.is_final = job->flags & JOB_ANY_PROBE;
    bool is_final = str_is(cause, "cancelled") || str_is(cause, "interrupted") ||
                    str_is(cause, "crashed") || str_is(cause, "robots") || str_is(cause, "blocked");
    /* A job that did not wait for its origin's probes spends an attempt of its own instead. */
    if (result.is_final || (job_skips_probe_wait(job) && !is_final)) {
        result.is_final |= str_is(cause, "address");
        end_attempt(task, &result);
    } else {
        job->attempts += str_is(cause, "interrupted");
        deliver_error(task, &result);
    }
    free(error);
    task_free(task);
}

/* Sitemaps and their URLs have a seed's depth, but the seed has already brought the list. */
static bool brings_sitemaps(const struct job *job)
{
    return job->depth == 0 && !(job->parent && job->flags & (JOB_SITEMAP | JOB_IN_SITEMAP));
}

static void note_sitemaps(struct stage_job *stage_job, const struct robots *robots)
{
    struct buf list = {0};
    for (size_t i = 0; i < robots_sitemap_count(robots); i++) {
        buf_add_char(&list, i ? ',' : '[');
        json_text_string(&list, robots_sitemap(robots, i));
    }
    if (list.len) {
        buf_add_char(&list, ']');
        stage_job->sitemaps = buf_take(&list);
    }
}

static void send_request(struct task *task)
{
    struct tasks *tasks = task->tasks;
    task->download = download_new(tasks->downloads, &task->stage_job.job, &task->request,
                                  task->settings, (struct download_hooks){on_room, on_end, task});
    if (task->download && download_lacks_folder(task->download)) {
        struct result result;
        result_init(&result, "file",
                    STR("it matches download, and its fetcher was started without --files DIR"));
        result.misses_file = true;
        deliver_error(task, &result);
        task_free(task);
        return;
    }
    task->transfer = http_start(tasks->http, &task->request,
                                (struct transfer_hooks){on_sending, on_result, task, on_address,
                                                        task->download ? on_body : NULL});
}

/* `robots` is NULL if the origin has no rules. */
static void send_if_allowed(struct task *task, const struct robots *robots)
{
    if (robots && task->host_settings->robots == ROBOTS_OBEY) {
        struct robots_verdict verdict = robots_check(robots, url_target(&task->request.url));
        if (!verdict.allowed) {
            char *detail =
                mem_printf("robots.txt line %d: %.*s", verdict.line, STR_ARG(verdict.rule));
            end_unsent(task, STR("robots"), str_of(detail));
            free(detail);
            return;
        }
    }
    task->stage_job.crawl_delay_ms = robots ? robots_crawl_delay_ms(robots) : 0;
    if (robots && task->settings->sitemaps && brings_sitemaps(&task->stage_job.job)) {
        note_sitemaps(&task->stage_job, robots);
    }
    send_request(task);
}

static void on_robots_text(void *context, struct str text)
{
    struct task *task = context;
    struct tasks *tasks = task->tasks;
    struct str digest = str_of(task->robots_digest);
    const char *agent = task->host_settings->agent;
    const struct robots *robots = robots_cache_find(tasks->robots_cache, digest, agent);
    if (!robots && !text.ptr) {
        leaser_origin_forget(tasks->leaser, &task->request.url);
        leaser_requeue(tasks->leaser, &task->lease_result, &task->stage_job.job, 0);
        task_free(task);
        return;
    }
    send_if_allowed(task,
                    robots ? robots : robots_cache_add(tasks->robots_cache, digest, agent, text));
}

static void check_robots(struct task *task, struct str digest)
{
    struct tasks *tasks = task->tasks;
    const struct robots *robots =
        robots_cache_find(tasks->robots_cache, digest, task->host_settings->agent);
    if (robots || digest.len == 0) {
        send_if_allowed(task, robots);
    } else {
        task->robots_digest = task->robots_digest ? task->robots_digest : str_dup(digest);
        task->lookup = (struct leaser_lookup){on_robots_text, task};
        leaser_get_robots(tasks->leaser, digest, &task->lookup);
    }
}

static void on_jar_lines(void *context, struct str lines)
{
    struct task *task = context;
    request_add_cookies(&task->request, lines);
    check_robots(task, str_of(task->robots_digest));
}

static void gather_cookies(struct task *task, const struct lease *lease)
{
    struct job *job = &task->stage_job.job;
    enum identity_jar jar = identity_jar(job);
    if (jar == IDENTITY_NAMED_JAR) {
        task->robots_digest = str_dup(lease->robots_digest);
        task->lookup = (struct leaser_lookup){on_jar_lines, task};
        leaser_get_cookies(task->tasks->leaser, job->spec.jar, url_host(&task->request.url),
                           &task->lookup);
        return;
    }
    request_add_cookies(&task->request, jar == IDENTITY_CHAIN_JAR ? STR_NONE : lease->cookies);
    request_add_cookies(&task->request, str_of(job->cookies));
    check_robots(task, lease->robots_digest);
}

/* A frontier entry is unreadable only if Redis was damaged. Its job still ends as a record, and in
 * the dead list. */
static void end_unreadable(struct task *task, const struct lease *lease)
{
    struct job *job = &task->stage_job.job;
    struct result result;
    job_clear(job);
    url_parse(&job->url, STR("http://unreadable.invalid/"), NULL);
    job_take_root(job);
    char *detail = mem_printf("a job of %.*s cannot be read", STR_ARG(lease->site));
    log_warn("%s", detail);
    result_init(&result, "invalid_job", str_of(detail));
    deliver_error(task, &result);
    free(detail);
    task_free(task);
}

void tasks_start(struct tasks *tasks, const struct lease *lease)
{
    struct task *task = mem_new(sizeof *task);
    struct job *job = &task->stage_job.job;
    task->tasks = tasks;
    task->settings = settings_retain(tasks->worker->settings);
    task->lease_result = (struct lease_result){
        .lease_id = lease->lease_id, .run_id = lease->run_id, .crash_risk = lease->crash_risk};
    task->reports_write = lease->reports_write;
    task->checks_address = lease->checks_address;
    memcpy(task->address, lease->address.ptr, MIN(lease->address.len, sizeof task->address - 1));
    task->began_ms = leaser_now_ms(tasks->leaser) + lease->start_in_ms;
    stage_job_init(&task->stage_job);
    LIST_INSERT_HEAD(&tasks->all, task, link);
    if (!frontier_entry_read(job, lease->site, lease->entry)) {
        end_unreadable(task, lease);
        return;
    }
    request_make(&task->request, job, task->settings, tasks->started++);
    task->request.address = task->address;
    task->request.start_in_ms = lease->start_in_ms;
    task->host_settings = settings_for_url(task->settings, &task->request.url);
    identity_note_cookies(job, task->request.keeps_cookies ? lease->cookies : STR_NONE);
    if (job->flags & JOB_PROBE) {
        struct probe probe = probe_of(task);
        probe_prepare(&probe, str_starts(lease->entry, "P"));
    }
    if (lease->cause.len) {
        end_unsent(task, lease->cause, lease->detail);
    } else {
        gather_cookies(task, lease);
    }
}

void tasks_drain(struct tasks *tasks)
{
    struct task *task;
    LIST_FOREACH (task, &tasks->all, link) {
        if (task->transfer && task->download && download_is_under_way(task->download) &&
            job_is_get(&task->stage_job.job)) {
            task->was_stopped = true;
            http_break_off(task->transfer);
        }
    }
}

void tasks_abandon(struct tasks *tasks)
{
    for (struct task *next, *task = LIST_FIRST(&tasks->all); task; task = next) {
        next = LIST_NEXT(task, link);
        if (task->transfer) {
            http_cancel(task->transfer);
        }
        task_free(task);
    }
}
