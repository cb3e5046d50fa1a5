/* The JSON-LD of a page, read as text. It may be malformed. */
#pragma once

#include "parser/dom/node.h"

/* The text of a script that holds JSON-LD; absent for any other node. */
struct str json_ld_of_script(const xmlNode *node);

/* Gives each object in the scripts within `scope`, an outer one first, until the callback returns
 * false; and then returns false. An object `is_nested` if it is the value of a property. */
bool json_ld_each(const xmlNode *scope,
                  bool (*on_thing)(void *ctx, struct str thing, bool is_nested), void *ctx);

/* Whether `type` is one of its @type, with or without a prefix such as https://schema.org/. */
bool json_ld_has_type(struct str thing, const char *type);

/* Returns the longest object with the @id of `reference`, if that is another; else absent. */
struct str json_ld_resolve(const xmlNode *scope, struct str reference);
