/* Says why some dead jobs stay dead after a retry. Pure. */
#pragma once

#include "common/queue/admit/list_reader.h"

/* Appends whole sentences that are safe to print, or nothing if no such job is left. */
void retry_note_write(const struct retry_leftovers *leftovers, struct buf *out);
