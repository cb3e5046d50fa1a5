/* What a record keeps that needs a tree, or poppler: fields, items, metadata, text and Markdown.
 * Neither is used unless the settings ask for one of them. */
#pragma once

#include "parser/page/page.h"

/* Each returns whether `follow` selectors chose the page's links, which page->extracted then has.
 */
bool extract_from_html(struct page *page, struct stage_job *stage_job, struct str html);
bool extract_from_other(struct page *page, struct stage_job *stage_job);
