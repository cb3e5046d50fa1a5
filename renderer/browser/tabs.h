/* The tabs of a browser that is started when it is needed, and again when it has died. Each tab has
 * a browser context of its own, and is used again for pages with the same key, since a tab that
 * has a site's scripts compiled renders at a third of the cost. */
#pragma once

#include "renderer/browser/browser.h"

struct tabs;
struct tab;

struct tabs_hooks {
    /* A browser has started. Or `failure` says why none can, and the owner must free the tabs. */
    void (*on_start)(void *context, const struct error *failure);
    void *context;
};

struct tab_hooks {
    void (*on_ready)(void *context);

    /* The tab's own events, and the requests of its main frame and its workers. */
    void (*on_event)(void *context, const struct browser_event *event);

    /* The tab or the browser has died. The tab is gone, and must not be given back. */
    void (*on_crash)(void *context);
    void *context;
};

/* Keeps up to `most` tabs, and has `script` run in each new document before its own. */
struct tabs *tabs_new(uv_loop_t *loop, size_t most, const char *script, struct tabs_hooks hooks);

/* Every tab must have been given back. */
void tabs_free(struct tabs *tabs);

/* Starts the browser before any tab is wanted. */
void tabs_start(struct tabs *tabs);

/* The hooks are never called from within this. Tabs of one `key` must have one `agent`. */
struct tab *tabs_take(struct tabs *tabs, struct str key, const char *agent, struct tab_hooks hooks);

enum tab_state {
    TAB_SOUND,
    TAB_SPOILT, /* it is closed */
    TAB_STUCK,  /* the same; and if it never became ready, the browser is replaced */
};

/* Drops the replies that are due to the tab's hooks' context. */
void tab_give_back(struct tab *tab, enum tab_state state);

/* For a tab that is ready. The first calls the tab, and the second the browser. Replies go to the
 * hooks' context, and `on_reply` may be NULL. */
void tab_call(struct tab *tab, const char *method, struct str params, browser_reply_fn *on_reply);
void tab_call_browser(struct tab *tab, const char *method, struct str params,
                      browser_reply_fn *on_reply);

/* The id of its browser context, as JSON. */
struct str tab_context_id(const struct tab *tab);

/* Refuses a request that an event Fetch.requestPaused has announced. `id` is JSON. */
void tab_refuse(struct tab *tab, struct str id);
