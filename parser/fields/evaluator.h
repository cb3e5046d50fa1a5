/* libxml2's XPath context, and the limits on what one page may cost. */
#pragma once

#include <time.h>

#include "parser/fields/css/css_functions.h"
#include "parser/fields/cursor.h"

/* For `xpath:` only. libxml2 cannot be stopped while it merges or sorts node sets or adds up
 * their text, which takes time quadratic in these. */
enum {
    EVALUATOR_MAX_XPATH_NODES = 50000, /* of each type: elements, attributes, text and so on */
    EVALUATOR_MAX_XPATH_RUN = 1000,    /* siblings with no element between them */
};

/* It must not move once initialised. */
struct evaluator {
    xmlXPathContextPtr context;
    struct css_state css;
    timer_t timer;
    pid_t timed_thread; /* whose timer that is, or 0 */
    bool measured;      /* an `xpath:` selector has asked about this page */
    bool too_large;     /* and this was the answer */
    bool has_tbody;     /* the page has one; known once it is measured */
    bool cut_short;     /* a limit was reached on this page */
};

void evaluator_init(struct evaluator *evaluator);
void evaluator_clear(struct evaluator *evaluator);

/* Bracket the work on one page; `dom` may be NULL. In between, a timer counts this thread's
 * processor time, and sends it SIGVTALRM after `limit_ms`. */
void evaluator_begin(struct evaluator *evaluator, xmlDocPtr dom, int limit_ms);
void evaluator_end(struct evaluator *evaluator);

/* False once the time is up. XPath that is running then stops by itself. */
bool evaluator_has_time(struct evaluator *evaluator);

/* Readies the page for a user's XPath; false if it is too large. */
bool evaluator_prepare_xpath(struct evaluator *evaluator);
