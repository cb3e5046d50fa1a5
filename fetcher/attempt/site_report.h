/* What an attempt showed of its site: signs that it is down, a back-off that it asks for, and the
 * figures of the request. Pure. */
#pragma once

#include "common/queue/lease/lease_result.h"
#include "fetcher/attempt/retry.h"

/* Sets the members of `lease_result` that describe the site. job->attempts must already count this
 * attempt, and `settings` are those of the host that was asked. */
void site_report_fill(struct lease_result *lease_result, const struct job *job,
                      const struct result *result, const struct settings *settings, int64_t now_ms);

/* What the attempt shows of whether its origin is up. `decision` is that of retry_decide(). */
enum lease_sign site_report_sign(const struct job *job, const struct result *result,
                                 const struct retry_decision *decision);
