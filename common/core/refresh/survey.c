#include "common/core/refresh/survey.h"

#include <sys/param.h>

#include "common/core/base/mem.h"

static struct survey_site *site_named(struct survey *survey, struct str name)
{
    survey->index = survey->index ? survey->index : json_object();
    const json_t *place = json_object_getn(survey->index, name.ptr, name.len);
    if (place) {
        return &survey->sites[json_integer_value(place)];
    }
    json_object_setn_new(survey->index, name.ptr, name.len,
                         json_integer((json_int_t)survey->count));
    survey->sites =
        mem_grow(survey->sites, &survey->capacity, survey->count, sizeof *survey->sites);
    survey->sites[survey->count] = (struct survey_site){.name = str_dup(name)};
    return &survey->sites[survey->count++];
}

void survey_add(struct survey *survey, const struct settings *settings, const struct job *job,
                const struct record *stored, const struct refresh_state *refresh_state)
{
    struct url target = {0};
    job_target(job, &target);
    struct survey_site *site = site_named(survey, settings_site(settings, url_host(&target)));
    site->pages++;
    if (stored) {
        site->timed += record_get(stored, RECORD_ELAPSED_MS).ptr != NULL;
        site->elapsed_ms += record_get_int(stored, RECORD_ELAPSED_MS);
        site->crawl_delay_ms = MAX(site->crawl_delay_ms, refresh_state->crawl_delay_ms);
        site->address = site->address ? site->address : str_dup(str_of(refresh_state->address));
    }
    url_clear(&target);
}

struct forecast_site survey_site(const struct survey *survey, size_t index)
{
    const struct survey_site *site = &survey->sites[index];
    return (struct forecast_site){.name = str_of(site->name),
                                  .pages = site->pages,
                                  .response_ms =
                                      (double)site->elapsed_ms / (double)MAX(site->timed, 1),
                                  .crawl_delay_ms = site->crawl_delay_ms,
                                  .address = str_of(site->address)};
}

void survey_clear(struct survey *survey)
{
    for (size_t i = 0; i < survey->count; i++) {
        free(survey->sites[i].name);
        free(survey->sites[i].address);
    }
    free(survey->sites);
    json_decref(survey->index);
    *survey = (struct survey){0};
}
