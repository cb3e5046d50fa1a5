/* What the link checker needs to know of an answer, in the record's private cell RECORD_LINK_NOTES.
 *
 * A stored format, which link_targets.c and link_findings.c in common/export/ read. It is a JSON
 * object, whose members are left out where they do not apply:
 *
 *   links          [[url, fragment, text, element]...], of a page whose links are checked. All but
 *                  the URL may be null. An href that is no URL stands as it was written.
 *   anchors        under check-fragments, all that a fragment may name; left out if not known
 *   challenge      true if the answer is a site's test for robots
 *   sets_fragment  true for a redirect whose Location has a fragment, which replaces a link's */
#pragma once

#include "parser/page/page.h"

/* Notes the answer that has just been read, and changes the page's links into those that a link
 * check requests. `is_good_html` is whether it is a page of HTML with a 2xx status. */
void link_notes_take(struct page *page, struct stage_job *stage_job, bool is_good_html);
