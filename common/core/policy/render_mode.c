#include "common/core/policy/render_mode.h"

int64_t render_mode_of(const struct job *job, const struct settings *settings)
{
    int64_t asked = (job->flags & JOB_RENDER) / JOB_RENDER_UNIT;
    return asked ? asked - 1 : settings_for_url(settings, &job->url)->render;
}

bool render_mode_is_used(const struct settings *settings)
{
    bool is_used = settings->render != RENDER_OFF;
    for (size_t i = 0; i < json_object_size(settings->host_index); i++) {
        is_used |= settings->hosts[i].render != RENDER_OFF;
    }
    return is_used;
}

void render_mode_keep_route(struct job *job, struct str pushed, const struct settings *settings)
{
    if (job->url.text.len && render_mode_of(job, settings) != RENDER_OFF) {
        url_add_route(&job->url, job->spec.url ? str_of(job->spec.url) : pushed);
    }
}
