/* The last step of a download: its file gets its name, if its record is to be believed. */
#pragma once

#include "common/core/job/stage_job.h"
#include "common/core/settings/settings.h"
#include "updater/warc/warc.h"

/* For a job that has `files`, before its record is stored. It archives the exchange too, unless
 * `warc` is NULL. A fault of the files' folder fails only that job; false means that the archive
 * has failed. It may be repeated. */
bool files_settle(struct stage_job *stage_job, struct warc_exchange exchange, struct warc *warc,
                  const struct settings *settings, struct error *err);
