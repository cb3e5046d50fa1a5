#include "fetcher/http/budget.h"

#include <uv.h>

void budget_init(struct budget *budget)
{
    *budget = (struct budget){0};
    TAILQ_INIT(&budget->paused);
}

static bool has_room(const struct budget *budget)
{
    return budget->download_bytes + budget->unsent_bytes < BUDGET_BYTES;
}

/* Exempting a download helps only if downloads, not finished results, are what fills the budget. */
static bool may_exempt(const struct budget *budget)
{
    return !budget->exempt && budget->unsent_bytes < BUDGET_BYTES / 2;
}

bool budget_admit(struct budget *budget, struct download *download)
{
    if (has_room(budget) || download->bytes < BUDGET_NEVER_PAUSED_BYTES) {
        return true;
    }
    if (may_exempt(budget)) {
        budget->exempt = download;
    }
    if (budget->exempt != download && !download->paused_at_ns) {
        download->paused_at_ns = uv_hrtime();
        TAILQ_INSERT_TAIL(&budget->paused, download, link);
    }
    return budget->exempt == download;
}

void budget_add(struct budget *budget, struct download *download, size_t bytes)
{
    download->bytes += bytes;
    budget->download_bytes += bytes;
}

static void end_pause(struct budget *budget, struct download *download)
{
    TAILQ_REMOVE(&budget->paused, download, link);
    download->paused_ms += (int64_t)((uv_hrtime() - download->paused_at_ns) / 1000000);
    download->paused_at_ns = 0;
}

void budget_release(struct budget *budget, struct download *download)
{
    if (download->paused_at_ns) {
        end_pause(budget, download);
    }
    budget->download_bytes -= download->bytes;
    download->bytes = 0;
    budget->exempt = budget->exempt == download ? NULL : budget->exempt;
}

struct download *budget_resume_next(struct budget *budget)
{
    struct download *download = TAILQ_FIRST(&budget->paused);
    if (!download || !(has_room(budget) || may_exempt(budget))) {
        return NULL;
    }
    end_pause(budget, download);
    budget->exempt = has_room(budget) ? budget->exempt : download;
    return download;
}
