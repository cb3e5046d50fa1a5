#include "cli/report/retry_note.h"

#include <inttypes.h>

#include "common/core/base/text.h"

void retry_note_write(const struct retry_leftovers *leftovers, struct buf *out)
{
    int64_t invalid = leftovers->invalid;
    int64_t capped = leftovers->past_max_pages;
    if (invalid) {
        buf_printf(out, "%" PRId64 " %s: ", invalid,
                   invalid == 1 ? "job is invalid, and stays dead"
                                : "jobs are invalid, and stay dead. The first");
        text_add_printable(out, str_of(leftovers->fault.text));
        buf_printf(out, ". Mend %s again.", invalid == 1 ? "it and push it" : "them and push them");
    }
    if (capped) {
        buf_printf(out,
                   "%smax-pages has turned %" PRId64 " job%s away: raise that setting, or run "
                   "trawl retry --error max_pages.",
                   invalid ? " " : "", capped, capped == 1 ? "" : "s");
    }
}
