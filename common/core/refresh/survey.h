/* The pages of a round, counted by site, with what their last visit measured. Zeroed is empty. */
#pragma once

#include "common/core/refresh/forecast.h"
#include "common/core/refresh/refresh_state.h"

struct survey {
    json_t *index; /* site to its place in `sites` */
    struct survey_site {
        char *name, *address;
        int64_t pages, timed, elapsed_ms, crawl_delay_ms;
    } * sites;
    size_t count, capacity;
};

/* `stored` and `refresh_state` are the job's row; NULL if it has none. */
void survey_add(struct survey *survey, const struct settings *settings, const struct job *job,
                const struct record *stored, const struct refresh_state *refresh_state);

struct forecast_site survey_site(const struct survey *survey, size_t index);

void survey_clear(struct survey *survey);
