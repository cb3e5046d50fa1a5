#include "renderer/renderer.h"

#include "common/core/base/units.h"
#include "common/queue/admit/producer.h"
#include "common/queue/stage/render_queue.h"
#include "renderer/page/visit.h"

enum {
    DEFAULT_TABS = 8,
    MOST_TABS = 256
};

const struct flag RENDERER_FLAGS[] = {
    {"tabs", 0, "N", "pages that a renderer has open at once (8)", true},
    {0},
};

struct renderer {
    const struct endpoint *endpoint;
    size_t tab_count;
    struct service service;
    struct tabs *tabs;
    struct producer *producer; /* once the browser has started */
    struct render_queue queue;
    int exit_code;
};

static void on_record(void *request, const struct producer_result *result)
{
    page_request_answer(request, result->record);
}

static void *ask(void *context, struct job *job, const struct settings *settings,
                 struct page_request *request)
{
    struct renderer *renderer = context;
    return producer_ask_resource(renderer->producer, job, settings,
                                 renderer->queue.group.shared.shards, on_record, request);
}

static void abandon(void *order)
{
    producer_abandon(order);
}

static void on_visited(void *context, struct visit_result *result)
{
    struct render_page *page = context;
    struct stage_job *stage_job = &page->job->stage_job;
    struct job *job = &stage_job->job;
    int64_t retries = job->spec.retries == SPEC_UNSET
                          ? settings_for_url(page->settings, &job->url)->retries
                          : job->spec.retries;
    if (result->may_pass && job->attempts <= retries) {
        render_page_refetch(page);
    } else {
        render_page_finish(page, &result->capture, buf_str(&result->cookies));
    }
}

static void on_page(void *context, struct render_page *page)
{
    struct renderer *renderer = context;
    struct visit_plan plan = {
        .stage_job = &page->job->stage_job,
        .capture = page->job->capture,
        .settings = page->settings,
        .cookies = buf_str(&page->cookies),
        .source = {ask, abandon, renderer},
    };
    page->context = visit_start(&renderer->service.loop, renderer->tabs, &plan, on_visited, page);
}

static void on_void(void *context, struct render_page *page)
{
    (void)context;
    visit_cancel(page->context);
}

static void on_drain(void *context)
{
    struct renderer *renderer = context;
    if (renderer->producer) {
        render_queue_drain(&renderer->queue);
    } else {
        service_stop(&renderer->service);
    }
}

/* A renderer that cannot have its sandbox never joins the fleet, so it takes no page. */
static void on_browser_start(void *context, const struct error *failure)
{
    struct renderer *renderer = context;
    if (failure) {
        renderer->exit_code = exit_failed(failure);
        on_drain(renderer);
    } else if (!renderer->producer && !renderer->service.draining) {
        renderer->producer = producer_open(&renderer->service.loop, renderer->endpoint);
        render_queue_start(&renderer->queue, &renderer->service, renderer->endpoint,
                           renderer->tab_count,
                           (struct render_queue_hooks){on_page, on_void, renderer});
    }
}

int renderer_run(const struct endpoint *endpoint, const struct flags *flags)
{
    int64_t tabs = DEFAULT_TABS;
    struct error err;
    if (!flags_number(flags, "tabs", units_parse_count, &tabs, &err) ||
        ((tabs < 1 || tabs > MOST_TABS) &&
         !error_set(&err, "--tabs must be from 1 to %d", MOST_TABS))) {
        return exit_usage(&err);
    }
    struct renderer renderer = {.endpoint = endpoint, .tab_count = (size_t)tabs};
    service_init(&renderer.service, on_drain, &renderer);
    renderer.tabs = tabs_new(&renderer.service.loop, renderer.tab_count, PAGE_SCRIPT,
                             (struct tabs_hooks){on_browser_start, &renderer});
    tabs_start(renderer.tabs);
    service_run(&renderer.service);

    render_queue_stop(&renderer.queue);
    producer_close(renderer.producer);
    tabs_free(renderer.tabs);
    service_clear(&renderer.service);
    render_queue_clear(&renderer.queue);
    return renderer.exit_code ? renderer.exit_code : renderer.queue.group.exit_code;
}
