/* What a page's doctype means for its tree. */
#pragma once

#include "common/core/base/str.h"

/* Whether browsers read the page in quirks mode. `text` lies between "<!DOCTYPE" and ">". */
bool doctype_has_quirks(struct str text);
