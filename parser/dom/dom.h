/* A page as a libxml2 tree, for selectors and for finding its main content.
 *
 * libxml2 holds the tree but does not build it: before 2.14 its parser reads HTML 4, and loses or
 * garbles parts of today's pages. Tags and character references are read as the link scanner reads
 * them, and nested as the HTML standard says; docs/content.md lists the differences. */
#pragma once

#include <libxml/tree.h>

#include "common/core/base/str.h"
#include "parser/dom/dom_limits.h"

/* Never NULL; release it with dom_free(). The tree always has <html>, <head> and <body>, and its
 * names are in lower case. The page is read as UTF-8 whatever it declares, and NULs and invalid
 * bytes become U+FFFD. Nothing is fetched and nothing is printed. */
xmlDocPtr dom_parse(struct str utf8_html);

/* Accepts NULL. */
void dom_free(xmlDocPtr dom);

/* The form whose start tag came before that of `control`, and whose end tag had not; or NULL. It
 * owns the control even if it does not hold it, as a form between a table's rows never does. */
const xmlNode *dom_form_of(const xmlNode *control);

/* Whether the page had more nodes than its tree may. */
bool dom_is_cut(const xmlDoc *dom);
