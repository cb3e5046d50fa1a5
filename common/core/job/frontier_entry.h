/* A job as it waits in the frontier, where millions do. A stored format:
 *
 *     j0s/www.example.org /shop/lamp d2 p6:index.html r6:
 *     ||| |               |          tagged fields, each optional
 *     ||| host, unless it is the site itself
 *     ||h for http or s for https, then the port unless it is the default
 *     |fetchers that died with it
 *     kind: j job, u unsafe to send twice, p probe of robots.txt, w probe of a page, c check of a
 *           wall; in upper case it waits for no probe's retries
 *
 * The tags are i (digest of its id; always first), x (plain http to an origin that no seed or job
 * named; always next), o (it has a JSON object, and may be stored all the same), w (it does not
 * wait out an outage), d depth, f flags, s series, l look, k the kind of its link, n its
 * fingerprint while it may still be put off, p parent, r root (by default the origin's top folder),
 * and last a JSON object with whatever else it has. A parent or root is written as how many bytes
 * it shares with the start of the path, and the remainder; with the tag in upper case it is written
 * out whole. Unknown tags are ignored. */
#pragma once

#include "common/core/job/job.h"

/* Appends the entry of `job`, whose next attempt requests `target`, a URL of `site`. */
void frontier_entry_write(const struct job *job, const struct url *target, struct str site,
                          struct buf *out);

/* Fills an empty job. */
bool frontier_entry_read(struct job *job, struct str site, struct str entry);

/* Appends the origin of `url` as entries spell it. */
void frontier_entry_write_origin(const struct url *url, struct str site, struct buf *out);
