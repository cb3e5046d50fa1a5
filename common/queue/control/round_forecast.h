/* When the round under way will end, and whether it sleeps. */
#pragma once

#include "common/core/refresh/forecast.h"
#include "common/queue/control/status.h"

struct round_forecast {
    struct forecast forecast;
    int64_t sleeps_until_ms; /* when the window of the next site opens; 0 if it is open */
    bool has_open_site;
};

/* When the window of `site` next opens; 0 if it is open, or there is none. */
int64_t round_forecast_opens_ms(const struct settings *settings, struct str site, int64_t now_ms);

/* From a reply of lua/scripts/inspect/forecast.lua. */
void round_forecast_from_reply(struct round_forecast *round_forecast,
                               const struct settings *settings, const redisReply *reply);

/* From the sites with the most to fetch, at a cost that does not grow with the crawl. */
bool round_forecast_read(struct round_forecast *round_forecast, struct control *control,
                         const struct settings *settings, struct error *err);

/* From every site that has anything to fetch. */
bool round_forecast_read_all(struct round_forecast *round_forecast, struct control *control,
                             const struct settings *settings, struct error *err);
