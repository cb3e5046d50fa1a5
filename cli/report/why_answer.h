/* An answer of `trawl why` in the making. */
#pragma once

#include "cli/report/host_limit.h"
#include "common/queue/control/why_reply.h"
#include "common/store/store.h"

struct why_answer {
    struct control *control;
    struct store *store; /* or NULL */
    const struct settings *settings;
    struct url url;
    json_t *roots; /* some of the folders that scope is measured from */

    const char *verdict;
    const char *rule; /* that turns an unseen URL away, if one does */
    bool is_unknown;  /* neither Redis nor the store has met the URL */
    json_t *lines;
};

/* Adds a sentence, made safe to print. */
void why_answer_say(struct why_answer *answer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Says what holds the host, if anything does, and returns the word for that or NULL. */
const char *why_answer_say_limit(struct why_answer *answer, const struct site_status *site);

/* Says what the operator can do about a URL that robots.txt forbids. */
void why_answer_say_robots_cure(struct why_answer *answer);

/* The two kinds of subject. The second is the host of `url`. */
bool why_url(struct why_answer *answer, struct error *err);
bool why_host(struct why_answer *answer, struct error *err);

/* Explains why the crawl has not had the URL. */
bool why_unseen(struct why_answer *answer, const struct why_reply_url *found, struct error *err);

/* Says so if the origin's robots.txt, as far as Redis has it, forbids the URL. */
bool why_robots_forbid(struct why_answer *answer, const struct why_reply_url *found);
