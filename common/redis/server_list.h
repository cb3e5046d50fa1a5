/* Where a Redis server listens, and a list of the servers that a process may connect to first. */
#pragma once

#include "common/core/base/str.h"

struct server {
    char host[256];
    char port[6];
};

/* HOST, HOST:PORT or [HOST]:PORT, as users write it. */
bool server_parse(struct server *server, struct str text, const char *default_port);

/* From the parts that Redis gives. */
bool server_set(struct server *server, struct str host, struct str port);

bool server_equal(const struct server *a, const struct server *b);

/* Any thread may use a list. */
struct server_list;

struct server_list *server_list_new(void);
void server_list_free(struct server_list *list);

/* Does nothing if the list has the server already, or is full. */
void server_list_add(struct server_list *list, const struct server *server);
size_t server_list_count(struct server_list *list);

/* Returns the server to try now, which stays the same until it is noted as failed. The list must
 * not be empty. */
struct server server_list_pick(struct server_list *list);
void server_list_note_failure(struct server_list *list, const struct server *server);
