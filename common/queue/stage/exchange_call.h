/* An exchange as Redis offers it, and as an updater reports it. */
#pragma once

#include "common/core/job/exchange.h"
#include "common/redis/command.h"

/* Fills an empty exchange, which borrows from `reply`, a reply `exchange`. */
void exchange_call_read(struct exchange *exchange, const redisReply *reply);

/* Adds the step `exchanged`. */
void exchange_call_report(const struct exchange *exchange, struct command *steps);
