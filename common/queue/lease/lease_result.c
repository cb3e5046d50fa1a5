#include "common/queue/lease/lease_result.h"

#include "common/queue/calls.h"

void lease_result_add(struct command *args, const struct lease_result *lease_result)
{
    const struct lease_result *of = lease_result;
    ARGS_ADD(args, lease_result, .lease_id = of->lease_id, .at_us = of->at_us, .tried = of->tried,
             .strikes = of->strikes, .backoff_ms = of->backoff_ms, .escalating = of->escalating,
             .asked = of->asked, .failed = of->failed, .first_byte_us = of->first_byte_us,
             .response_us = of->response_us, .sent = of->sent, .reused = of->reused,
             .bytes = of->bytes, .sign = of->sign);
}
