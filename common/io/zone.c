#include "common/io/zone.h"

#include "common/core/base/mem.h"

void zone_init(void)
{
    setenv("TZ", ":/etc/localtime", false);
}

static void set_zone(const char *zone)
{
    if (zone) {
        setenv("TZ", zone, true);
    } else {
        unsetenv("TZ");
    }
    tzset();
}

void zone_plan_week(const struct window *window, int64_t from_ms, struct window_week *week)
{
    char *own_zone = mem_strdup(getenv("TZ"));
    set_zone(window->zone);
    window_plan_week(window, from_ms, localtime_r, week);
    set_zone(own_zone);
    free(own_zone);
}
