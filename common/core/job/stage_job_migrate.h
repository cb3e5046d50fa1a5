/* The versions of the JSON between stages. A job may wait in Redis over an upgrade, so each earlier
 * version is converted as it is read. No other code knows those versions. */
#pragma once

#include "common/core/base/buf.h"
#include "common/core/base/error.h"

/* A stored format. A new key needs no new version, but a key whose name or meaning changes does. */
enum {
    STAGE_JOB_VERSION = 2
};

/* Appends `json`, which is of `version`, as the present version would have it. Fails if `version`
 * is not an earlier one. */
bool stage_job_migrate(struct str json, int64_t version, struct buf *out, struct error *err);
