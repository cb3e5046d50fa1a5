#include "renderer/browser/tabs.h"

#include <sys/queue.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "renderer/browser/sandbox.h"

enum {
    MOST_FAILED_STARTS = 3,
    MOST_USES = 50, /* of a tab, whose process grows with each page */
    IDLE_MS = 60000
};

struct tab {
    TAILQ_ENTRY(tab) link;
    struct tabs *tabs;
    char *key, *agent;
    char *context_id, *target, *session; /* as JSON, once they are known */
    int uses;
    bool is_taken, is_ready;
    struct tab_hooks hooks;
};

struct tabs {
    struct tabs_hooks hooks;
    const char *script;
    size_t most, count;
    TAILQ_HEAD(, tab) all; /* the least recently used first */
    struct browser *browser;
    bool has_started;
    int failed_starts;
    uv_timer_t timer; /* starts a browser that is wanted, and ends an idle one */
};

static void call_browser(struct tab *tab, const char *method, char *params,
                         browser_reply_fn *on_reply)
{
    browser_send(tab->tabs->browser,
                 (struct browser_call){method, str_of(params), STR_NONE, on_reply, tab});
    free(params);
}

static void forget_ids(struct tab *tab)
{
    free(tab->context_id);
    free(tab->target);
    free(tab->session);
    tab->context_id = tab->target = tab->session = NULL;
}

static void close_tab(struct tab *tab)
{
    struct tabs *tabs = tab->tabs;
    if (tabs->browser) {
        browser_forget(tabs->browser, tab);
    }
    if (tabs->browser && tab->context_id) {
        call_browser(tab, "Target.disposeBrowserContext",
                     mem_printf("{\"browserContextId\":%s}", tab->context_id), NULL);
    }
    TAILQ_REMOVE(&tabs->all, tab, link);
    tabs->count--;
    forget_ids(tab);
    free(tab->key);
    free(tab->agent);
    free(tab);
}

static void crash(struct tab *tab)
{
    struct tab_hooks hooks = tab->hooks;
    if (tab->is_taken && tab->tabs->browser) {
        browser_forget(tab->tabs->browser, hooks.context);
    }
    close_tab(tab);
    if (hooks.on_crash) {
        hooks.on_crash(hooks.context);
    }
}

static void on_prepared(void *context, struct str result)
{
    struct tab *tab = context;
    if (!result.ptr) {
        crash(tab);
        return;
    }
    tab->is_ready = true;
    tab->hooks.on_ready(tab->hooks.context);
}

static void prepare(struct tab *tab, const char *method, const char *key, const char *text,
                    browser_reply_fn *on_reply)
{
    struct buf params = {0};
    buf_add_char(&params, '{');
    json_text_put_string(&params, key, str_of(text));
    buf_add_char(&params, '}');
    browser_send(tab->tabs->browser, (struct browser_call){method, buf_str(&params),
                                                           str_of(tab->session), on_reply, tab});
    buf_clear(&params);
}

/* Returns false, and the tab is gone, if the result lacks the id. */
static bool take_id(struct tab *tab, char **id, struct str result, const char *key)
{
    *id = str_dup(json_text_get(result, key));
    if (!*id) {
        crash(tab);
        return false;
    }
    return true;
}

/* A page's clock runs only while it is rendered, so an earlier page does nothing meanwhile. */
static void stop_clock(struct tab *tab)
{
    prepare(tab, "Emulation.setVirtualTimePolicy", "policy", "pause", on_prepared);
}

static void on_attached(void *context, struct str result)
{
    struct tab *tab = context;
    if (take_id(tab, &tab->session, result, "sessionId")) {
        prepare(tab, "Page.enable", "", NULL, NULL);
        prepare(tab, "Emulation.setUserAgentOverride", "userAgent", tab->agent, NULL);
        prepare(tab, "Page.addScriptToEvaluateOnNewDocument", "source", tab->tabs->script, NULL);
        stop_clock(tab);
    }
}

static void on_target(void *context, struct str result)
{
    struct tab *tab = context;
    if (take_id(tab, &tab->target, result, "targetId")) {
        call_browser(tab, "Target.attachToTarget",
                     mem_printf("{\"targetId\":%s,\"flatten\":true}", tab->target), on_attached);
    }
}

static void on_context(void *context, struct str result)
{
    struct tab *tab = context;
    if (take_id(tab, &tab->context_id, result, "browserContextId")) {
        call_browser(tab, "Browser.setDownloadBehavior",
                     mem_printf("{\"behavior\":\"deny\",\"browserContextId\":%s}", tab->context_id),
                     NULL);
        call_browser(tab, "Target.createTarget",
                     mem_printf("{\"url\":\"about:blank\",\"width\":1280,\"height\":800,"
                                "\"browserContextId\":%s}",
                                tab->context_id),
                     on_target);
    }
}

static void open_tab(struct tab *tab)
{
    call_browser(tab, "Target.createBrowserContext", NULL, on_context);
}

static void refuse(struct browser *browser, struct str id)
{
    char *params = mem_printf("{\"requestId\":%.*s,\"errorReason\":\"Aborted\"}", STR_ARG(id));
    browser_send(browser,
                 (struct browser_call){.method = "Fetch.failRequest", .params = str_of(params)});
    free(params);
}

/* A request of another frame has no tab, and is refused: the frame's content is not the page's. */
static void on_event(void *context, const struct browser_event *event)
{
    struct tabs *tabs = context;
    bool is_request = str_is(event->method, "Fetch.requestPaused");
    struct str id = is_request ? json_text_get(event->params, "frameId") : event->session;
    struct tab *tab;
    TAILQ_FOREACH (tab, &tabs->all, link) {
        if (tab->session && str_is(id, is_request ? tab->target : tab->session)) {
            break;
        }
    }
    if (tab && str_is(event->method, "Inspector.targetCrashed")) {
        crash(tab);
    } else if (tab && str_is(event->method, "Page.javascriptDialogOpening")) {
        bool leaves = str_is(json_text_get(event->params, "type"), "\"beforeunload\"");
        tab_call(tab, "Page.handleJavaScriptDialog",
                 leaves ? STR("{\"accept\":true}") : STR("{\"accept\":false}"), NULL);
    } else if (tab && tab->is_taken && tab->is_ready) {
        tab->hooks.on_event(tab->hooks.context, event);
    } else if (is_request) {
        refuse(tabs->browser, json_text_get(event->params, "requestId"));
    }
}

static bool has_taken(const struct tabs *tabs)
{
    const struct tab *tab = TAILQ_FIRST(&tabs->all);
    while (tab && !tab->is_taken) {
        tab = TAILQ_NEXT(tab, link);
    }
    return tab != NULL;
}

/* The idle ones go first, so that an owner who takes a new tab meanwhile closes no other. */
static void lose_tabs(struct tabs *tabs, bool are_taken)
{
    for (struct tab *next, *tab = TAILQ_FIRST(&tabs->all); tab; tab = next) {
        next = TAILQ_NEXT(tab, link);
        forget_ids(tab);
        if (tab->is_ready && tab->is_taken == are_taken) {
            crash(tab);
        }
    }
}

/* Tabs that have no page yet wait for the next browser, and their owners never know. */
static void end_browser(struct tabs *tabs)
{
    browser_close(tabs->browser);
    tabs->browser = NULL;
    tabs->has_started = false;
    lose_tabs(tabs, false);
    lose_tabs(tabs, true);
    if (tabs->count) {
        tabs_start(tabs);
    }
}

static void on_end(void *context, const char *complaint)
{
    struct tabs *tabs = context;
    bool had_started = tabs->has_started;
    struct error err;
    end_browser(tabs);
    if (!had_started && ++tabs->failed_starts < MOST_FAILED_STARTS) {
        tabs_start(tabs);
    } else if (!had_started) {
        uv_timer_stop(&tabs->timer);
        sandbox_explain(&err, complaint);
        tabs->hooks.on_start(tabs->hooks.context, &err);
    }
}

static void on_idle(uv_timer_t *timer)
{
    if (!has_taken(timer->data)) {
        end_browser(timer->data);
    }
}

static void on_started(void *context, struct str result)
{
    struct tabs *tabs = context;
    struct tab *tab;
    (void)result;
    tabs->has_started = true;
    tabs->failed_starts = 0;
    TAILQ_FOREACH (tab, &tabs->all, link) {
        open_tab(tab);
    }
    uv_timer_start(&tabs->timer, on_idle, IDLE_MS, 0);
    tabs->hooks.on_start(tabs->hooks.context, NULL);
}

static void on_wanted(uv_timer_t *timer)
{
    struct tabs *tabs = timer->data;
    struct browser_hooks hooks = {on_event, on_end, tabs};
    struct error err;
    tabs->browser = sandbox_finds_program(&err) ? browser_open(timer->loop, hooks, &err) : NULL;
    if (!tabs->browser) {
        tabs->hooks.on_start(tabs->hooks.context, &err);
        return;
    }
    /* Only the browser's own session sees the requests of every frame and worker. */
    browser_send(
        tabs->browser,
        (struct browser_call){.method = "Fetch.enable", .on_reply = on_started, .context = tabs});
}

void tabs_start(struct tabs *tabs)
{
    if (!tabs->browser) {
        uv_timer_start(&tabs->timer, on_wanted, 0, 0);
    }
}

struct tabs *tabs_new(uv_loop_t *loop, size_t most, const char *script, struct tabs_hooks hooks)
{
    struct tabs *tabs = mem_new(sizeof *tabs);
    *tabs = (struct tabs){.hooks = hooks, .script = script, .most = most};
    TAILQ_INIT(&tabs->all);
    uv_timer_init(loop, &tabs->timer);
    tabs->timer.data = tabs;
    return tabs;
}

static void on_closed(uv_handle_t *timer)
{
    free(timer->data);
}

void tabs_free(struct tabs *tabs)
{
    end_browser(tabs);
    uv_close((uv_handle_t *)&tabs->timer, on_closed);
}

static struct tab *find_idle(const struct tabs *tabs, struct str key)
{
    struct tab *tab = TAILQ_FIRST(&tabs->all);
    while (tab && (tab->is_taken || (key.ptr && !str_is(key, tab->key)))) {
        tab = TAILQ_NEXT(tab, link);
    }
    return tab;
}

struct tab *tabs_take(struct tabs *tabs, struct str key, const char *agent, struct tab_hooks hooks)
{
    struct tab *tab = find_idle(tabs, key);
    struct tab *oldest = find_idle(tabs, STR_NONE);
    if (tab) {
        stop_clock(tab);
    } else {
        if (oldest && tabs->count >= tabs->most) {
            close_tab(oldest);
        }
        tab = mem_new(sizeof *tab);
        *tab = (struct tab){.tabs = tabs, .key = str_dup(key), .agent = mem_strdup(agent)};
        TAILQ_INSERT_TAIL(&tabs->all, tab, link);
        tabs->count++;
        if (tabs->has_started) {
            open_tab(tab);
        }
    }
    tabs_start(tabs);
    tab->is_taken = true;
    tab->is_ready = false;
    tab->hooks = hooks;
    return tab;
}

void tab_give_back(struct tab *tab, enum tab_state state)
{
    struct tabs *tabs = tab->tabs;
    bool is_browser_stuck = state == TAB_STUCK && !tab->is_ready;
    if (tabs->browser) {
        browser_forget(tabs->browser, tab->hooks.context);
    }
    if (state != TAB_SOUND || !tab->is_ready || ++tab->uses == MOST_USES) {
        close_tab(tab);
    } else {
        tab->is_taken = false;
        tab->hooks = (struct tab_hooks){0};
        TAILQ_REMOVE(&tabs->all, tab, link);
        TAILQ_INSERT_TAIL(&tabs->all, tab, link);
    }
    if (is_browser_stuck) {
        end_browser(tabs);
    } else if (tabs->browser) {
        uv_timer_start(&tabs->timer, on_idle, IDLE_MS, 0);
    }
}

void tab_call(struct tab *tab, const char *method, struct str params, browser_reply_fn *on_reply)
{
    browser_send(tab->tabs->browser, (struct browser_call){method, params, str_of(tab->session),
                                                           on_reply, tab->hooks.context});
}

void tab_call_browser(struct tab *tab, const char *method, struct str params,
                      browser_reply_fn *on_reply)
{
    browser_send(tab->tabs->browser,
                 (struct browser_call){method, params, STR_NONE, on_reply, tab->hooks.context});
}

struct str tab_context_id(const struct tab *tab)
{
    return str_of(tab->context_id);
}

void tab_refuse(struct tab *tab, struct str id)
{
    refuse(tab->tabs->browser, id);
}
