/* The parameters of a query, which are as written, with '&' or ';' between them. Pure. */
#pragma once

#include "common/core/base/str.h"

/* Takes the next parameter off `rest`. Loop while that is not empty. */
struct str query_cut(struct str *rest);

struct str query_name(struct str parameter);
struct str query_value(struct str parameter);

/* Returns the parameter that has this name, or an absent one. */
struct str query_find(struct str query, struct str name);
bool query_has(struct str query, struct str parameter);
