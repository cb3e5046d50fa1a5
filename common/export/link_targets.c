/* The map's keys are a URL's fingerprint and a letter: 't' for what its record shows, 'u' if it has
 * none, and 'a', with the anchor's name after it, for each of its anchors. So what one link needs
 * lies together on disk. */
#include "common/export/link_targets.h"

#include <stdio.h>

#include "common/core/base/json_text.h"
#include "common/core/job/job.h"

/* GitHub and GitLab put this before the ids in a user's text, and a script scrolls to them. */
#define USER_CONTENT "user-content-"

void link_targets_clear(struct link_targets *targets)
{
    url_clear(&targets->url);
    buf_clear(&targets->key);
    buf_clear(&targets->target);
    buf_clear(&targets->chain);
    buf_clear(&targets->text);
}

/* Returns targets->key, for the caller to go on with. */
static struct buf *begin_key(struct link_targets *targets, char letter, uint64_t fingerprint)
{
    buf_truncate(&targets->key, 0);
    buf_add(&targets->key, (struct str){(const char *)&fingerprint, sizeof fingerprint});
    buf_add_char(&targets->key, letter);
    return &targets->key;
}

static void write_target(struct buf *json, const struct record *record)
{
    struct link_verdict verdict = link_verdict_of(record);
    struct str notes = record_get(record, RECORD_LINK_NOTES);
    char status[24];
    snprintf(status, sizeof status, "%d", (int)verdict.status);
    buf_truncate(json, 0);
    buf_add_char(json, '{');
    json_text_put_int(json, "health", verdict.health);
    json_text_put(json, "status", verdict.status ? str_of(status) : STR_NONE);
    json_text_put_string(json, "reason", verdict.reason.ptr ? verdict.reason : str_of(status));
    json_text_put_string(json, "detail", verdict.detail);
    if (verdict.health == LINK_REDIRECTED) {
        json_text_put_string(json, "location", record_get(record, RECORD_LOCATION));
        json_text_put(json, "sets_fragment", json_text_get(notes, "sets_fragment"));
    } else if (verdict.health == LINK_GOOD && json_text_get(notes, "anchors").ptr) {
        json_text_put(json, "has_anchors", STR("true"));
    }
    buf_add_char(json, '}');
}

void link_targets_add(struct link_targets *targets, const struct record *record)
{
    if (!url_parse_stored(&targets->url, record_get(record, RECORD_URL))) {
        return;
    }
    uint64_t fingerprint = url_fingerprint(&targets->url);
    write_target(&targets->target, record);
    disk_map_add(targets->map, buf_str(begin_key(targets, 't', fingerprint)),
                 buf_str(&targets->target));
    struct str anchors = json_text_get(record_get(record, RECORD_LINK_NOTES), "anchors");
    for (struct str name; json_text_element(&anchors, &name);) {
        json_text_unquote(begin_key(targets, 'a', fingerprint), name);
        disk_map_add(targets->map, buf_str(&targets->key), STR_NONE);
    }
}

/* Sets targets->url to `href`, and targets->target to what is known of it. */
static bool find_target(struct link_targets *targets, struct str href)
{
    return url_parse_stored(&targets->url, href) &&
           disk_map_get(targets->map,
                        buf_str(begin_key(targets, 't', url_fingerprint(&targets->url))),
                        &targets->target);
}

static struct str target_has(const struct link_targets *targets, const char *key)
{
    return json_text_get(buf_str(&targets->target), key);
}

/* A browser looks for the name as it stands, and then with its escapes undone. */
static bool has_anchor(struct link_targets *targets, const char *prefix, struct str name)
{
    uint64_t fingerprint = url_fingerprint(&targets->url);
    buf_printf(begin_key(targets, 'a', fingerprint), "%s%.*s", prefix, STR_ARG(name));
    if (disk_map_get(targets->map, buf_str(&targets->key), NULL)) {
        return true;
    }
    buf_add_text(begin_key(targets, 'a', fingerprint), prefix);
    url_add_decoded(&targets->key, name);
    return disk_map_get(targets->map, buf_str(&targets->key), NULL);
}

static bool lacks_anchor(struct link_targets *targets, struct str fragment)
{
    struct str name = link_verdict_anchor(fragment);
    return name.len && target_has(targets, "has_anchors").ptr && !has_anchor(targets, "", name) &&
           !has_anchor(targets, USER_CONTENT, name);
}

static struct link_end fault(enum link_health health, const char *reason, const char *detail)
{
    return (struct link_end){health, .reason = str_of(reason), .detail = str_of(detail)};
}

static struct link_end end_at_target(struct link_targets *targets, struct str fragment)
{
    struct link_end end = {(enum link_health)json_text_int(target_has(targets, "health")),
                           .reason = target_has(targets, "reason"),
                           .detail = target_has(targets, "detail")};
    if (lacks_anchor(targets, fragment)) {
        end = fault(LINK_BROKEN, "\"fragment\"", "\"the page has no such anchor\"");
        end.lacks_anchor = true;
    }
    end.status = target_has(targets, "status");
    return end;
}

static bool is_in_chain(const struct link_targets *targets, struct str location)
{
    return memmem(targets->chain.ptr, targets->chain.len, location.ptr, location.len) != NULL;
}

/* Goes on from the redirect in targets->target, and lists the hops in targets->chain. */
static struct link_end follow_redirects(struct link_targets *targets, struct str fragment)
{
    int64_t first_status = json_text_int(target_has(targets, "status"));
    struct str location;
    for (int hops = 0; (location = target_has(targets, "location")).ptr; hops++) {
        if (hops > JOB_MAX_HOPS || is_in_chain(targets, location)) {
            return fault(LINK_BROKEN, "\"too_many_redirects\"", "\"its redirects do not end\"");
        }
        fragment = target_has(targets, "sets_fragment").ptr ? STR_NONE : fragment;
        json_text_next(&targets->chain);
        buf_add(&targets->chain, location);
        buf_truncate(&targets->text, 0);
        json_text_unquote(&targets->text, location);
        if (!find_target(targets, buf_str(&targets->text))) {
            return fault(LINK_UNVERIFIED, "\"not_followed\"",
                         "\"the target of its redirect was not requested\"");
        }
    }
    struct link_end end = end_at_target(targets, fragment);
    if (end.health == LINK_GOOD) {
        buf_truncate(&targets->text, 0);
        buf_printf(&targets->text, "\"%d\"", (int)first_status);
        end.health = LINK_REDIRECTED;
        end.reason = buf_str(&targets->text);
    }
    return end;
}

static struct link_end end_without_target(struct link_targets *targets)
{
    if (!targets->url.text.len) {
        return fault(LINK_BROKEN, "\"invalid_url\"", "\"it is not a URL\"");
    }
    struct buf *key = begin_key(targets, 'u', url_fingerprint(&targets->url));
    targets->unchecked += disk_map_add(targets->map, buf_str(key), STR_NONE);
    return (struct link_end){.health = LINK_UNCHECKED};
}

struct link_end link_targets_follow(struct link_targets *targets, struct str href,
                                    struct str fragment)
{
    buf_truncate(&targets->chain, 0);
    buf_add_char(&targets->chain, '[');
    struct link_end end = !find_target(targets, href) ? end_without_target(targets)
                          : target_has(targets, "location").ptr
                              ? follow_redirects(targets, fragment)
                              : end_at_target(targets, fragment);
    buf_add_char(&targets->chain, ']');
    end.redirects = buf_str(&targets->chain);
    return end;
}
