/* Tells two visits' Markdown apart from the parts of links that differ on every visit. Pure. */
#pragma once

#include "common/core/base/buf.h"

/* Whether the two are the same but for their links' fragments, ";name=value" parts, tokens, and the
 * parameters that `strip_params` names. */
bool markdown_links_agree(struct str a, struct str b, struct str strip_params);
