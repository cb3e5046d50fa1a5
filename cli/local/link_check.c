#include "cli/local/link_check.h"

#include <inttypes.h>

#include "common/export/link_report.h"
#include "common/io/log.h"

bool link_check_takes_output(const struct crawl *crawl)
{
    return crawl->settings->check_links && link_report_takes(crawl->options.output.format);
}

/* A store outside the folder keeps the rows of earlier checks, and with them the links of pages
 * that are no longer on the site. A later round, or a crawl restored from its store, owns them all.
 */
static int64_t first_own_row_ms(const struct crawl *crawl)
{
    const struct status *status = &crawl->status;
    bool owns_all = strcmp(crawl->options.store, crawl->options.dir.store) == 0 ||
                    status->round.number > 1 || status->restored_ms;
    return owns_all ? 0 : status->created_ms;
}

static bool write_findings(const struct link_findings *findings,
                           const struct export_request *request, struct error *err)
{
    int64_t written;
    if (!link_report_write(findings, request, &written, err)) {
        return false;
    }
    if (strcmp(request->path, "-") != 0) {
        log_report("Wrote %" PRId64 " finding%s to %s", written, written == 1 ? "" : "s",
                   request->path);
    }
    return true;
}

static void report_counts(const int64_t *links)
{
    struct buf line = {0};
    for (enum link_health health = 0; health < LINK_GOOD; health++) {
        buf_printf(&line, "%s%" PRId64 " %s", health ? ", " : "", links[health],
                   link_verdict_name(health));
    }
    if (links[LINK_UNCHECKED]) {
        buf_printf(&line, "; %" PRId64 " excluded or not reached", links[LINK_UNCHECKED]);
    }
    log_report("Links: %s.", buf_text(&line));
    buf_clear(&line);
}

bool link_check_report(const struct crawl *crawl, bool *has_broken_links, struct error *err)
{
    const struct export_request *output = &crawl->options.output;
    FILE *terminal = str_is(str_of(output->path), "-") ? stderr : stdout;
    struct link_findings findings;
    bool ok = link_findings_gather(&findings, crawl->store, first_own_row_ms(crawl), err) &&
              (!link_check_takes_output(crawl) || write_findings(&findings, output, err)) &&
              link_report_print(terminal, &findings, err);
    if (ok) {
        report_counts(findings.links);
    }
    *has_broken_links = findings.links[LINK_BROKEN] > 0;
    link_findings_clear(&findings);
    return ok;
}
