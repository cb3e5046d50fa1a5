#include "common/redis/server_list.h"

#include <pthread.h>
#include <stdio.h>

#include "common/core/base/mem.h"

enum {
    MOST_SERVERS = 64
};

struct server_list {
    pthread_mutex_t lock;
    struct server servers[MOST_SERVERS];
    size_t count, picked;
};

bool server_set(struct server *server, struct str host, struct str port)
{
    int64_t number;
    if (!host.len || host.len >= sizeof server->host || !str_to_int(port, &number) || number <= 0 ||
        number > UINT16_MAX) {
        return false;
    }
    snprintf(server->host, sizeof server->host, "%.*s", STR_ARG(host));
    snprintf(server->port, sizeof server->port, "%u", (uint16_t)number);
    return true;
}

bool server_parse(struct server *server, struct str text, const char *default_port)
{
    struct str host =
        str_starts(text, "[") ? str_skip(str_cut(&text, ']'), 1) : str_cut(&text, ':');
    text = str_skip(text, str_starts(text, ":"));
    return server_set(server, host, text.len ? text : str_of(default_port));
}

bool server_equal(const struct server *a, const struct server *b)
{
    return strcmp(a->host, b->host) == 0 && strcmp(a->port, b->port) == 0;
}

struct server_list *server_list_new(void)
{
    struct server_list *list = mem_new(sizeof *list);
    pthread_mutex_init(&list->lock, NULL);
    return list;
}

void server_list_free(struct server_list *list)
{
    if (list) {
        pthread_mutex_destroy(&list->lock);
        free(list);
    }
}

void server_list_add(struct server_list *list, const struct server *server)
{
    size_t i = 0;
    pthread_mutex_lock(&list->lock);
    while (i < list->count && !server_equal(&list->servers[i], server)) {
        i++;
    }
    if (i == list->count && i < MOST_SERVERS) {
        list->servers[list->count++] = *server;
    }
    pthread_mutex_unlock(&list->lock);
}

size_t server_list_count(struct server_list *list)
{
    pthread_mutex_lock(&list->lock);
    size_t count = list->count;
    pthread_mutex_unlock(&list->lock);
    return count;
}

struct server server_list_pick(struct server_list *list)
{
    pthread_mutex_lock(&list->lock);
    struct server server = list->servers[list->picked];
    pthread_mutex_unlock(&list->lock);
    return server;
}

void server_list_note_failure(struct server_list *list, const struct server *server)
{
    pthread_mutex_lock(&list->lock);
    if (list->count && server_equal(&list->servers[list->picked], server)) {
        list->picked = (list->picked + 1) % list->count;
    }
    pthread_mutex_unlock(&list->lock);
}
