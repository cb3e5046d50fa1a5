/* Collects a response into its transfer's capture, within the limits on its head and its body. */
#pragma once

#include <stddef.h>

/* For CURLOPT_HEADERFUNCTION and CURLOPT_WRITEFUNCTION. `context` is the struct transfer. */
size_t response_on_header(char *bytes, size_t size, size_t count, void *context);
size_t response_on_body(char *bytes, size_t size, size_t count, void *context);
