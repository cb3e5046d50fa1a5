/* The dashboard's files, which the build embeds from web/. They hold nothing about a crawl, so they
 * need no token; the page gets its data from the routes of operator.h and inspection.h. */
#pragma once

#include "cli/serve/server.h"

struct dashboard_file {
    struct route route[2]; /* a table of one */
    const char *content_type;
    const unsigned char *bytes;
    size_t size;
};

/* Made by embed.cmake. It ends with a zeroed row. */
extern const struct dashboard_file DASHBOARD_FILES[];

/* The handler of each, whose context is the file. */
void dashboard_send(void *context, struct exchange *exchange);

void dashboard_mount(struct server *server);
