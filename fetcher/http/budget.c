#include "fetcher/http/budget.h"

#include <uv.h>

void budget_init(struct budget *budget)
{
    *budget = (struct budget){0};
    TAILQ_INIT(&budget->paused);
}

static bool has_room(const struct budget *budget)
{
    return budget->arriving_bytes + budget->unsent_bytes < BUDGET_BYTES;
}

/* Exempting a response helps only if responses, not finished results, are what fills the budget. */
static bool may_exempt(const struct budget *budget)
{
    return !budget->exempt && budget->unsent_bytes < BUDGET_BYTES / 2;
}

bool budget_admit(struct budget *budget, struct budget_share *share)
{
    if (has_room(budget) || share->bytes < BUDGET_NEVER_PAUSED_BYTES) {
        return true;
    }
    if (may_exempt(budget)) {
        budget->exempt = share;
    }
    if (budget->exempt != share && !share->paused_at_ns) {
        share->paused_at_ns = uv_hrtime();
        TAILQ_INSERT_TAIL(&budget->paused, share, link);
    }
    return budget->exempt == share;
}

void budget_add(struct budget *budget, struct budget_share *share, size_t bytes)
{
    share->bytes += bytes;
    budget->arriving_bytes += bytes;
}

static void end_pause(struct budget *budget, struct budget_share *share)
{
    TAILQ_REMOVE(&budget->paused, share, link);
    share->paused_ms += (int64_t)((uv_hrtime() - share->paused_at_ns) / 1000000);
    share->paused_at_ns = 0;
}

void budget_release(struct budget *budget, struct budget_share *share)
{
    if (share->paused_at_ns) {
        end_pause(budget, share);
    }
    budget->arriving_bytes -= share->bytes;
    share->bytes = 0;
    budget->exempt = budget->exempt == share ? NULL : budget->exempt;
}

struct budget_share *budget_resume_next(struct budget *budget)
{
    struct budget_share *share = TAILQ_FIRST(&budget->paused);
    if (!share || !(has_room(budget) || may_exempt(budget))) {
        return NULL;
    }
    end_pause(budget, share);
    budget->exempt = has_room(budget) ? budget->exempt : share;
    return share;
}
