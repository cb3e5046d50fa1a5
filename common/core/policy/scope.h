/* Which links a crawl takes. Pure: each verdict is NULL, or one word for why not. */
#pragma once

#include "common/core/job/job.h"
#include "common/core/settings/settings.h"

/* The host as scope compares it, which is without any "www.". */
struct str scope_host(const struct url *url);
bool scope_same_host(const struct url *a, const struct url *b);

/* Whether `url` is within the `scope` setting, measured from the folder URL `root`. */
bool scope_contains(const struct settings *settings, const struct url *root, const struct url *url);

bool scope_excludes(const struct settings *settings, const struct url *url);

/* Whether `url` matches the setting `download`. */
bool scope_downloads(const struct settings *settings, const struct url *url);

/* Whether a request for `url` would end the login or the imported cookies of the crawl. */
bool scope_logs_out(const struct settings *settings, const struct url *url);

/* By the patterns and by the shape of the URL: "exclude", "include", "logout", "url_length",
 * "repeats". */
const char *scope_filter(const struct settings *settings, const struct url *url);

/* The same for what a page needs, to which `include` does not apply. */
const char *scope_filter_asset(const struct settings *settings, const struct url *url);

/* Whether the crawl fetches `url` if a page needs it: with `assets`, or as a `download`. */
bool scope_wants_asset(const struct settings *settings, const struct url *url);

/* Whether a verdict is that of a cap against traps: "url_length", "repeats" or "series". */
bool scope_is_cap(struct str verdict);

/* Whether two URLs differ in nothing but their numbers, as the pages of a calendar do, or
 * are a month and a day. The number after "id=" names a thing rather than a place in a series, so
 * it does count. */
bool scope_same_series(const struct url *a, const struct url *b);

/* The `series` of a job for `link`, found by `job`. A page that `has_other_links`, new ones of
 * another kind as a catalogue's listing has, does not count towards max-series. */
int64_t scope_advance_series(const struct job *job, const struct url *link, bool has_other_links);

/* Whether the series has gone on too long at `link`, which the page `parent` has. Pages that do not
 * count towards max-series are ended by a depth of twenty times that. */
bool scope_ends_series(const struct settings *settings, const struct url *parent,
                       const struct job *link);

/* Judges anew a link that the store has remembered. Besides the words of scope_filter(), the
 * verdict may be "nofollow", "scope", "depth" or "series". */
const char *scope_judge_again(const struct settings *settings, const struct job *link,
                              bool is_nofollow);
