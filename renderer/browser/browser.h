/* One Chromium, driven by the DevTools protocol over a pipe. Messages stay JSON text, since they
 * carry whole bodies. Callbacks borrow what they are given. */
#pragma once

#include <uv.h>

#include "common/core/base/buf.h"
#include "common/core/base/error.h"

struct browser;

struct browser_event {
    struct str method;  /* without quotes */
    struct str session; /* as JSON; absent for the browser's own events */
    struct str params;
};

struct browser_hooks {
    void (*on_event)(void *context, const struct browser_event *event);

    /* It has died. No call will be answered, and the owner must close it. `complaint` is the first
     * fatal line of its standard error, or else the last line. */
    void (*on_end)(void *context, const char *complaint);
    void *context;
};

/* `result` is absent if the call has failed. */
typedef void browser_reply_fn(void *context, struct str result);

struct browser_call {
    const char *method;
    struct str params;  /* an object; or absent */
    struct str session; /* as JSON; or absent */
    browser_reply_fn *on_reply;
    void *context;
};

/* Calls may be made at once. NULL on failure. */
struct browser *browser_open(uv_loop_t *loop, struct browser_hooks hooks, struct error *err);

/* Kills all its processes. No callback follows. NULL is fine. */
void browser_close(struct browser *browser);

void browser_send(struct browser *browser, struct browser_call call);

/* Drops the replies that are due to `context`. */
void browser_forget(struct browser *browser, const void *context);
