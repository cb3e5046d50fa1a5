/* A visit's state, its time and its ends, which visit.c and steps.c share. */
#pragma once

#include "renderer/page/visit_plan.h"

struct visit {
    struct visit_plan plan;
    const struct settings *host_settings;
    visit_end_fn *on_end;
    void *context;
    struct tabs *tabs;
    uv_timer_t limit, pause;
    int open_timers, crashes;
    struct visit_result result;

    /* Of the present try. */
    struct visit_try {
        struct tab *tab;
        struct requests requests;
        int64_t spent_ms, since_ms; /* real time while no request was open; 0 while one is */
        bool is_served, is_settling, awaits_answers, has_paused;
        bool polls;      /* it is read as it is, since it would never settle */
        bool is_partial; /* one of its requests was refused for that */
        size_t made_before_pause, withheld_before_actions;
        int pauses, actions;
        char *location, *cookie_names;
    } now;
};

/* Gives the tab back, and forgets the present try. */
void visit_end_try(struct visit *visit, enum tab_state state);

/* Ends the visit without a callback. */
void visit_close(struct visit *visit, enum tab_state state);

/* Each ends the visit, and calls its `on_end`. */
void visit_finish(struct visit *visit, enum tab_state state);
void visit_fail(struct visit *visit, enum tab_state state, const char *failure);
void visit_fail_unanswered(struct visit *visit);

/* The timeout counts the page's own work and its servers', and not the wait for a turn. */
int64_t visit_timeout_ms(const struct visit *visit);
int64_t visit_time_left_ms(const struct visit *visit);

/* Counts the time since the last call, and sets the timer for the rest. */
void visit_watch_time(struct visit *visit);

/* Begins a call's parameters, which visit_call() closes and frees. */
struct buf visit_params_with(const char *key, struct str json);
void visit_call(struct visit *visit, const char *method, struct buf *params,
                browser_reply_fn *on_reply);
