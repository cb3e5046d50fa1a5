#include "parser/fields/evaluator.h"

#include <limits.h>
#include <signal.h>
#include <unistd.h>

#include "common/core/base/mem.h"
#include "parser/dom/node.h"

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid /* documented, but glibc defines it only lately */
#endif

/* The lowest limit on operations that libxml2 takes; 0 would mean none. */
enum {
    TIME_IS_UP = 1
};

/* libxml2 prints errors that have no handler. They are read from the context instead. */
static void on_error(void *ctx __attribute__((unused)),
                     const xmlError *error __attribute__((unused)))
{
}

void evaluator_init(struct evaluator *evaluator)
{
    *evaluator = (struct evaluator){.context = mem_check(xmlXPathNewContext(NULL))};
    evaluator->context->error = (xmlStructuredErrorFunc)on_error;
    evaluator->context->flags = XML_XPATH_CHECKNS | XML_XPATH_NOVAR;
    xmlXPathContextSetCache(evaluator->context, 1, -1, 0);
    css_functions_register(evaluator->context, &evaluator->css);
}

static void delete_timer(struct evaluator *evaluator)
{
    if (evaluator->timed_thread) {
        timer_delete(evaluator->timer);
    }
}

void evaluator_clear(struct evaluator *evaluator)
{
    delete_timer(evaluator);
    xmlXPathFreeContext(evaluator->context);
}

/* Counting operations is not enough, since libxml2 counts taking a whole page's text as one. But
 * it looks at the limit before each, so lowering the limit stops it. */
static void on_time_up(int number __attribute__((unused)), siginfo_t *info,
                       void *frame __attribute__((unused)))
{
    if (info->si_code == SI_TIMER) {
        *(volatile unsigned long *)info->si_value.sival_ptr = TIME_IS_UP;
    }
}

static void make_timer(struct evaluator *evaluator, pid_t thread)
{
    struct sigaction action = {.sa_sigaction = on_time_up, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SIGVTALRM,
                             .sigev_value.sival_ptr = &evaluator->context->opLimit};
    delete_timer(evaluator);
    event.sigev_notify_thread_id = evaluator->timed_thread = thread;
    /* These fail only for want of kernel memory. */
    bool is_made = sigaction(SIGVTALRM, &action, NULL) == 0 &&
                   timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &evaluator->timer) == 0;
    mem_check(is_made ? evaluator : NULL);
}

/* A limit of 0 stops it. */
static void set_timer(struct evaluator *evaluator, int limit_ms)
{
    struct itimerspec limit = {.it_value = {limit_ms / 1000, limit_ms % 1000 * 1000000L}};
    timer_settime(evaluator->timer, 0, &limit, NULL);
}

void evaluator_begin(struct evaluator *evaluator, xmlDocPtr dom, int limit_ms)
{
    evaluator->css = (struct css_state){0};
    evaluator->measured = false;
    evaluator->cut_short = false;
    evaluator->context->doc = dom;
    evaluator->context->opCount = 0;
    evaluator->context->opLimit = ULONG_MAX;
    pid_t thread = gettid();
    if (evaluator->timed_thread != thread) {
        make_timer(evaluator, thread);
    }
    set_timer(evaluator, limit_ms);
}

bool evaluator_has_time(struct evaluator *evaluator)
{
    bool time_is_up = *(volatile unsigned long *)&evaluator->context->opLimit == TIME_IS_UP;
    evaluator->cut_short |= time_is_up;
    return !time_is_up;
}

/* Whether `first`, its later siblings and all within them are inside the limits. As deep as
 * DOM_MAX_DEPTH. */
static bool fits(const xmlNode *first, size_t *counts)
{
    int run = 0;
    for (const xmlNode *node = first; node; node = node->next) {
        run = node->type == XML_ELEMENT_NODE ? 0 : run + 1;
        if (++counts[node->type] > EVALUATOR_MAX_XPATH_NODES || run > EVALUATOR_MAX_XPATH_RUN) {
            return false;
        }
        if (node->type == XML_ELEMENT_NODE &&
            (!fits((xmlNode *)node->properties, counts) || !fits(node->children, counts))) {
            return false;
        }
    }
    return true;
}

bool evaluator_prepare_xpath(struct evaluator *evaluator)
{
    if (!evaluator->measured) {
        size_t counts[XML_XINCLUDE_END + 1] = {0};
        evaluator->measured = true;
        evaluator->too_large = !fits(evaluator->context->doc->children, counts);
        evaluator->cut_short |= evaluator->too_large;
        const xmlNode *root = (const xmlNode *)evaluator->context->doc;
        const xmlNode *node = root;
        while (node && !node_is(node, "tbody")) {
            node = node_next(node, root);
        }
        evaluator->has_tbody = node != NULL;
        /* Without these numbers, sorting a result walks the tree for every comparison. */
        xmlXPathOrderDocElems(evaluator->context->doc);
    }
    return !evaluator->too_large;
}

void evaluator_end(struct evaluator *evaluator)
{
    set_timer(evaluator, 0);
    evaluator_has_time(evaluator);
    /* The tree is the caller's: take the numbers out again. */
    xmlNode *root = evaluator->measured ? (xmlNode *)evaluator->context->doc : NULL;
    for (xmlNode *node = root; node; node = node_next(node, root)) {
        if (node->type == XML_ELEMENT_NODE) {
            node->content = NULL;
        }
    }
}
