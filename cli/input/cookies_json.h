/* Cookies as JSON: the array that browser extensions, Puppeteer and Selenium export, or an object
 * with that array under "cookies", as Playwright's storage state is. */
#pragma once

#include "cli/input/cookie_import.h"
#include "common/core/base/error.h"

/* An error names the line, and never quotes the text. */
bool cookies_json_read(struct str text, struct cookie_import *import, struct error *err);
