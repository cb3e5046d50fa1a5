/* Tells the id of a thing, such as a commit, from a session's token. A call that is given a `link`
 * notes it in `additions`, and `shape` is then that link's. */
#pragma once

#include "parser/traps/additions.h"
#include "parser/traps/shape.h"

/* Whether an earlier link has differed from this one only in its tokens. */
bool ids_differ_only(struct additions *additions, const struct shape *shape,
                     const struct url *link);

/* Tells which of a page's links are rows of a list. Call it for each, before judging the first.
 * `page` is a digest of the page's URL. */
void ids_offer(struct additions *additions, uint64_t page, const struct url *link);

/* Notes the shape of a link that has not been seen before, and is no variant of `page`. */
void ids_note_row(struct additions *additions, uint64_t page, const struct shape *shape);

/* Appends those of the shape's tokens and parameters that are ids, with a space on each side: some
 * page has had many links to one path, with as many values in their place. A session's token would
 * be the same in them all. A folder that has been the whole name of a page is an id too. */
void ids_write_listed(const struct additions *additions, const struct shape *shape,
                      struct buf *out);

/* Whether the link asks for another view of a thing that has a token for its id, such as the files
 * of a commit. The thing itself is the link that a list of such things has, or else the first. A
 * link to a page that is new without its token is no view, since that token may be a session's. */
bool ids_choose_view(struct additions *additions, uint64_t page, const struct shape *shape,
                     const struct url *link);

/* If the link asks for a known path below another token, as for a file at another commit, returns
 * its pattern up to that token. Otherwise returns an empty one. */
struct str ids_find_version(struct additions *additions, const struct shape *shape,
                            const struct url *link);
