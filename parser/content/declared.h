/* What a page declares about itself for programs, in JSON-LD and in meta elements. */
#pragma once

#include "parser/dom/node.h"

/* Returns whether it takes the value, which is borrowed. That ends the search. */
typedef bool declared_take_fn(void *ctx, struct str value);

/* Offers, as JSON, `property` of each thing that stands for the page and not for a part of it, such
 * as a review or an image. Both functions return whether a value was taken. */
bool declared_in_json_ld(xmlDocPtr doc, const char *property, declared_take_fn *take, void *ctx);

/* Offers the content of the meta elements whose name or property is among `names`, which have
 * blanks between them. */
bool declared_in_meta(xmlDocPtr doc, const char *names, declared_take_fn *take, void *ctx);
