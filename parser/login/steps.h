/* A login through a form, as the parser sees it: the page that has the form, and the page after. */
#pragma once

#include "parser/page/page.h"

/* Checks the selector `expect` of the setting, if it has one. */
bool login_steps_check(const struct settings *settings, struct error *err);

/* Whether the login has an `expect`, and the HTML page that has just been read lacks it. */
bool login_steps_miss_expected(struct page *page, const struct job *job);

/* For a page of the login that has just been read, and does not redirect. Returns true if it has
 * made `hop` the job that sends the form. If the login has failed, it fails the record. */
bool login_steps_take(struct page *page, struct stage_job *stage_job, struct job *hop);
