/* The setting `login`. It is either a job, or a form: {"page": URL, "fill": {...}, "expect": ...}.
 */
#pragma once

#include "common/core/job/job.h"

bool login_check(struct str setting, struct error *err);

bool login_is_form(struct str setting);

/* Fills an empty job with the login's first request. */
bool login_make_job(struct job *job, struct str setting, struct error *err);

/* Whether the URL, by its name, is one that ends a login; or one that asks for a login. */
bool login_is_ended_by(const struct url *url);
bool login_is_asked_for_by(const struct url *url);
