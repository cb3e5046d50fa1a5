#include "common/queue/admit/admission.h"

#include <xxhash.h>

#include "common/core/job/frontier_entry.h"
#include "common/core/job/identity.h"
#include "common/queue/calls.h"

enum {
    LONGEST_KEPT_ROOT = 512
};

void admission_place_init(struct admission_place *place, const struct settings *settings,
                          const struct job *job)
{
    *place = (struct admission_place){0};
    const struct url *target = job_uses_hosts(job) ? &place->target : &job->url;
    if (job_uses_hosts(job)) {
        job_target(job, &place->target);
    }
    place->site = settings_site(settings, url_host(target));
    frontier_entry_write(job, target, place->site, &place->text);
    place->entry = buf_str(&place->text);
}

void admission_place_clear(struct admission_place *place)
{
    buf_clear(&place->text);
    url_clear(&place->target);
}

uint64_t admission_path_digest(const struct url *url)
{
    return XXH3_64bits(url->text.ptr, url->path_end);
}

static bool sets_scope(const struct job *job)
{
    return !job->parent && job->spec.follow != false && !(job->flags & JOB_LOGIN) &&
           str_of(job->root).len <= LONGEST_KEPT_ROOT;
}

static int64_t path_of(const struct job *link)
{
    return url_query(&link->url).ptr && !(link->flags & JOB_IN_SITEMAP)
               ? (int64_t)admission_path_digest(&link->url)
               : 0;
}

/* The store may offer a job more than once, so only a hop that has a row of its own can bypass the
 * seen set from there. */
static bool is_once(const struct job *job, enum admission_source source)
{
    return source == ADMIT_STORED ? !(job->chain && identity_row(job))
                                  : source < ADMIT_RETRY && !job_bypasses_seen(job);
}

void admission_add(struct command *args, const struct settings *settings, const struct job *job,
                   enum admission_source source)
{
    admission_add_again(args, settings, job, source, &(struct admission_past){0});
}

void admission_add_again(struct command *args, const struct settings *settings,
                         const struct job *job, enum admission_source source,
                         const struct admission_past *past)
{
    static const char *const SOURCES[] = {"hop", "push", "seed", "retry", "round"};
    bool is_link = source == ADMIT_STORED && job->parent && !job->chain;
    bool is_callers = identity_jar(job) == IDENTITY_CHAIN_JAR;
    bool is_marked = job_is_get(job) && !job_uses_hosts(job) && !(job->flags & JOB_LOGIN) &&
                     !(is_callers && job->cookies);
    struct admission_place place;
    admission_place_init(&place, settings, job);
    ARGS_ADD(args, job, .source = str_of(is_link ? "link" : SOURCES[source]),
             .fingerprint = is_marked ? (int64_t)identity_fingerprint(job) : 0, .site = place.site,
             .entry = place.entry, .root = sets_scope(job) ? str_of(job->root) : STR_NONE,
             .is_repeat = source >= ADMIT_RETRY || job->flags & JOB_LOGIN,
             .once = is_once(job, source), .is_callers = is_callers, .priority = job_priority(job),
             .not_before = job->spec.not_before_ms, .path = is_link ? path_of(job) : 0,
             .was_put_off = source == ADMIT_STORED, .tallies = past->tallies,
             .was_missed = past->was_missed, .was_good = past->was_good,
             .last_round = past->last_round, .cap = past->cap);
    admission_place_clear(&place);
}

void admission_add_link(struct command *args, const struct settings *settings,
                        const struct job *link, const struct admission_link *known)
{
    struct admission_place place;
    struct buf doubt = {0};
    if (link->flags & JOB_IN_SITEMAP) {
        buf_add_char(&doubt, 'm');
    } else if (link->kind || known->cap.ptr || (known->is_studied && link->series)) {
        buf_add_char(&doubt, known->is_studied ? 's' : '-');
        buf_add(&doubt, known->cap);
    }
    admission_place_init(&place, settings, link);
    ARGS_ADD(args, link, .fingerprint = (int64_t)identity_fingerprint(link), .site = place.site,
             .entry = place.entry, .path = path_of(link), .doubt = buf_str(&doubt));
    buf_clear(&doubt);
    admission_place_clear(&place);
}
