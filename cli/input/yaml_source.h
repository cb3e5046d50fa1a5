/* A user's YAML file as libyaml's tree, with libyaml's complaints put in the user's terms. */
#pragma once

#include <yaml.h>

#include "common/core/base/error.h"
#include "common/core/base/str.h"

enum {
    YAML_SOURCE_MAX_BYTES = 1024 * 1024, /* as written, and again with aliases expanded */
    YAML_SOURCE_MAX_DEPTH = 32,
    YAML_SOURCE_MAX_ANCHORS = 1000,
};

struct yaml_source {
    yaml_document_t document; /* has no root if the file has no content */
    uint32_t *characters;     /* the text, as libyaml's marks count it */
    size_t length;
};

/* Loads the file's only document, within the limits above. Close `source` even after a failure. */
bool yaml_source_open(struct yaml_source *source, struct str bytes, struct error *err);
void yaml_source_close(struct yaml_source *source);

/* The character at a mark's index; 0 past the end. */
uint32_t yaml_source_at(const struct yaml_source *source, size_t index);

/* Whether `node` is an empty value, ~ or null. */
bool yaml_source_is_null(const yaml_node_t *node);

/* The text of a scalar; absent for any other node. */
struct str yaml_source_text(const yaml_node_t *node);
