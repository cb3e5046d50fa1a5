/* Whether a job's page may be rendered, and what that means for its URL. Pure. */
#pragma once

#include "common/core/job/job.h"
#include "common/core/settings/settings.h"

/* RENDER_OFF, RENDER_AUTO or RENDER_ALWAYS: as the job or its seed asked, or else as its host has
 * it. `settings` are the whole crawl's. */
int64_t render_mode_of(const struct job *job, const struct settings *settings);

/* Whether the crawl or any of its hosts renders. */
bool render_mode_is_used(const struct settings *settings);

/* Gives a job that may be rendered the route of the URL in `pushed`, from which it was made. */
void render_mode_keep_route(struct job *job, struct str pushed, const struct settings *settings);
