/* What the end of a transfer means: an answer that is whole, or else which error. */
#pragma once

#include "fetcher/http/transfer.h"

/* Completes the result of a transfer that libcurl has ended with `code`, or that ran out of time:
 * its error, times and cookies. Notes an origin with which HTTP/2 does not work. */
void ending_conclude(struct transfer *transfer, CURLcode code);

/* Whether the answer is of use though the transfer did not end properly: it is whole all the same,
 * or it is a redirect. */
bool ending_accepts_answer(struct transfer *transfer);
