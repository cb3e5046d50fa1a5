/* struct settings, which has one member for each row of SETTING_TABLE. settings.h has the functions
 * that make and read it. */
#pragma once

#include "common/core/settings/settings_patterns.h"

enum {
    SETTING_NONE = -1, /* the value of a numeric setting that is "none" */
    SETTING_AUTO = 0,  /* and of one that is "auto" */
    SETTINGS_USUAL_BODY = 10 << 20,
    SETTINGS_LARGEST_BODY = 128 << 20,
    SETTINGS_MOST_SHARDS = 64
};

#define SETTINGS_USUAL_MAX_FILE (INT64_C(10) << 30)

/* The values of the SETTING_CHOICE settings, in the order of their words in SETTING_TABLE. */
enum {
    POLITENESS_HOST,
    POLITENESS_DOMAIN
};
enum {
    ROBOTS_OBEY,
    ROBOTS_IGNORE
};
enum {
    NOFOLLOW_AS_ROBOTS,
    NOFOLLOW_OBEY,
    NOFOLLOW_IGNORE
};
enum {
    RENDER_OFF,
    RENDER_AUTO,
    RENDER_ALWAYS
};
enum {
    REVISIT_FIXED,
    REVISIT_ADAPTIVE
};
enum {
    SCOPE_HOST,
    SCOPE_DOMAIN,
    SCOPE_PREFIX,
    SCOPE_ANY
};

/* Read only. The help text in SETTING_TABLE says what each of these members means. */
struct settings {
    int64_t host_connections, delay_ms, interval_us, max_connections, politeness_key, robots;
    int64_t ip_connections, ip_interval_us, nofollow, max_outage_ms;
    int64_t follow, scope, max_depth, max_pages, max_host_pages, assets, sitemaps, check_links;
    int64_t learn_traps, max_url_length, max_segment_repeats, max_query_variants, max_series;
    int64_t retries, backoff_ms, max_retry_after_ms, connect_timeout_ms, timeout_ms, max_body;
    int64_t cookies, keep, markdown_links, max_results, reply_ttl_ms;
    int64_t max_backlog, max_frontier, max_dead, seen_for_ms, worker_timeout_ms, shards;
    const char *agent, *strip_params, *basic_auth, *bearer_token, *cookies_file, *rules;
    int64_t every_ms, deadline_ms, revisit, revisit_min_ms, revisit_max_ms, history;
    const char *results_list, *window, *login, *politeness_group;
    const json_t *include, *exclude, *headers, *proxies, *fields, *field_types, *required;
    const json_t *content, *content_exclude;
    int64_t render, render_scroll;
    const char *render_wait, *render_click;
    const json_t *download;
    int64_t max_file, check_fragments;

    int64_t round;           /* the round under way, or else the last one */
    bool has_credentials;    /* for any host */
    int64_t settings_digest; /* a digest of the settings that decide what a record holds */
    uint64_t render_digest;  /* its part for rendering */
    bool delay_is_set;       /* by the operator, not by default */
    struct settings_patterns included, excluded, downloaded; /* the patterns, compiled */

    json_t *document;
    json_t *host_index; /* maps a key of the document to its index in `hosts` */
    struct settings *hosts;
    size_t references;
};
