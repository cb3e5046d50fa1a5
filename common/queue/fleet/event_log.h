/* The lines that the daemons log about pages and sites. */
#pragma once

#include "common/core/job/stage_job.h"
#include "common/io/log.h"
#include "common/redis/command.h"

#define EVENT_LOG_SITE_TOPIC "hosts that are down, back or held"

/* Appends the likes of "stored https://example.org/: 200 in 31ms". */
void event_log_describe_page(const struct stage_job *stage_job, const char *verb, struct buf *out);

/* Appends the URL of an origin of `site`, given as entries spell it; see frontier_entry.h. */
void event_log_describe_origin(struct str site, struct str origin, struct buf *out);

/* Logs the events of a reply of lua/scripts/fetch/fetcher_turn.lua. */
void event_log_sites(const redisReply *events, struct log_quota *quota);
