/* libcurl's multi interface on the loop, and the connections that it keeps alive.
 *
 * What a multi handle costs for each request grows with its connections, so hosts are spread over
 * a set of several. */
#pragma once

#include <curl/curl.h>
#include <uv.h>

#include "common/core/base/str.h"

struct multi_set;
struct multi;

/* Called when a transfer ends, with its easy handle's CURLOPT_PRIVATE. Must call multi_remove(). */
typedef void multi_done_fn(void *private_data, CURLcode code);

/* The set is sized for `connections` requests in flight and about `idle` connections kept alive. */
struct multi_set *multi_set_new(uv_loop_t *loop, int64_t connections, int64_t idle,
                                multi_done_fn *on_done);

/* Every easy handle must have been removed. */
void multi_set_free(struct multi_set *set);

/* The most file descriptors that a set of that size has open. */
int64_t multi_set_files_needed(int64_t connections, int64_t idle);

/* Starts the transfer of `easy`, and returns the multi handle that runs it. A request that
 * `is_alone` shares its connection with no other while it runs. Both calls must say the same. */
struct multi *multi_set_add(struct multi_set *set, CURL *easy, struct str host, bool is_alone);
void multi_remove(struct multi *multi, CURL *easy, bool is_alone);

/* For CURLOPT_HEADERFUNCTION to call after each line. */
void multi_note_head(struct multi *multi, bool is_complete);

/* For CURLOPT_OPENSOCKETFUNCTION to call, so that the set learns when the socket closes. */
void multi_set_adopt_socket(struct multi_set *set, curl_socket_t fd);
