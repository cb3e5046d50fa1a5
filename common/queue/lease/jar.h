/* A change to one of the fleet's cookie jars, as the arguments that lua/lib/politeness/jar.lua
 * takes. */
#pragma once

#include "common/redis/command.h"

struct jar_change {
    const char *jar; /* its name; NULL for the crawl's */
    struct str line; /* of a cookies.txt */
    bool removes;
    bool is_login; /* the cookie may be a login's, so a full jar drops it last */
};

/* Adds nothing and returns false if the line is not a cookie. */
bool jar_add_change(struct command *args, const struct jar_change *change);
