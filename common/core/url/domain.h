/* Registered domains, by the Public Suffix List that is built into libpsl. */
#pragma once

#include "common/core/base/str.h"

/* The end of `host`, a url_host(): "example.co.uk" for "www.example.co.uk". An address, or a name
 * without a registered domain ("localhost", "co.uk"), is returned whole. */
struct str domain_registered(struct str host);
