/* One line on standard error for each event that matters. Control characters are spelled out.
 * The format and verbosity live in the environment, from which child processes inherit them. */
#pragma once

#include <stdint.h>

#include "common/core/base/error.h"

/* Before any thread starts. NULL leaves a value as it is. */
bool log_configure(const char *format, const char *verbose, struct error *err);

bool log_is_json(void);

/* Whether the daemon with this role, such as "parser", is to log each page. */
bool log_is_verbose(const char *role);

/* Of the daemons that this process starts, only that one will. */
void log_narrow(const char *role);

void log_info(const char *format, ...) __attribute__((format(printf, 1, 2)));
void log_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
void log_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A line of a command's closing report: as it is, unless the log is in JSON. */
void log_report(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Twenty lines a minute on one topic. Zeroed is ready. */
struct log_quota {
    int64_t began_ms;
    int count;
};

/* Counts a line, and says whether to write it. */
bool log_quota_take(struct log_quota *quota);

/* Each logs how many lines were left out and starts afresh; the first only after the minute. */
void log_quota_renew(struct log_quota *quota, const char *topic);
void log_quota_close(struct log_quota *quota, const char *topic);
