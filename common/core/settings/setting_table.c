#include "common/core/settings/setting_table.h"

#include <ctype.h>

#include "common/core/base/mem.h"
#include "common/core/base/pattern.h"
#include "common/core/base/suggest.h"
#include "common/core/base/units.h"
#include "common/core/http/header.h"
#include "common/core/http/proxy.h"
#include "common/core/job/login.h"
#include "common/core/job/record.h"
#include "common/core/policy/window.h"
#include "common/core/settings/setting_values.h"

static bool check_pattern(struct str value, struct error *err)
{
    struct pattern *pattern = pattern_new(value, err);
    bool valid = pattern != NULL;
    pattern_free(pattern);
    return valid;
}

static bool check_line(struct str value, struct error *err)
{
    return header_check(STR("it"), value, err);
}

static bool check_header(struct str value, struct error *err)
{
    struct str name = str_cut(&value, ':');
    return value.ptr ? header_check(name, value, err) : error_set(err, "write it as Name: value");
}

static bool check_basic_auth(struct str value, struct error *err)
{
    return str_find(value, ':') < value.len || error_set(err, "write it as USER:PASSWORD");
}

static bool check_proxy(struct str value, struct error *err)
{
    struct proxy proxy = {0};
    bool valid = proxy_parse(&proxy, value, err);
    proxy_clear(&proxy);
    return valid;
}

static bool check_window(struct str value, struct error *err)
{
    struct window window;
    return window_parse(&window, value, err) && window_check_zone(&window, err);
}

/* The name is the start of Redis keys, and a part of their hash tag. */
static bool check_group(struct str value, struct error *err)
{
    bool is_valid = value.len <= 64;
    for (size_t i = 0; i < value.len; i++) {
        is_valid &= isalnum((unsigned char)value.ptr[i]) || str_find(STR("._-"), value.ptr[i]) < 3;
    }
    return is_valid || error_set(err, "write up to 64 letters, digits or any of . _ -");
}

#define AT(field) offsetof(struct settings, field)
#define HOST SETTING_PER_HOST
#define CREDENTIAL (SETTING_PER_HOST | SETTING_BOUND | SETTING_SECRET)
#define TRACKING_PARAMETERS                                                                        \
    "utm_*,gclid,gbraid,wbraid,dclid,fbclid,msclkid,yclid,mc_cid,mc_eid,_ga,_gl,"                  \
    "jsessionid,phpsessid,aspsessionid*,sessionid?,cfid,cftoken"

/* clang-format off */
const struct setting SETTING_TABLE[] = {
    {"host-connections", SETTING_COUNT, HOST, AT(host_connections), "2", "N",
     "requests in flight to one host, over the whole fleet", 1, NULL},
    {"delay", SETTING_DURATION, HOST, AT(delay_ms), "250ms", "D",
     "least time after a request to a host starts or ends", 0, NULL},
    {"rate", SETTING_RATE, HOST, AT(interval_us), "none", "N/s",
     "even request rate per host; replaces the default delay", 0, NULL},
    {"ip-connections", SETTING_COUNT, 0, AT(ip_connections), "auto", "N",
     "requests in flight to one address, or none; auto is 8 hosts' worth", 1, NULL},
    {"ip-rate", SETTING_RATE, 0, AT(ip_interval_us), "auto", "N/s",
     "request rate per address, or none; auto is 8 hosts' worth", 0, NULL},
    {"politeness-group", SETTING_TEXT, 0, AT(politeness_group), "trawl", "NAME",
     "crawls on one Redis with the same group share their limits", 0, check_group},
    {"max-connections", SETTING_COUNT, 0, AT(max_connections), "none", "N",
     "requests in flight over the whole fleet", 1, NULL},
    {"window", SETTING_TEXT, HOST, AT(window), "", "HOURS",
     "when requests may start: [DAYS] HH:MM-HH:MM [ZONE]", 0, check_window},
    {"politeness-key", SETTING_CHOICE, 0, AT(politeness_key), "host", "host|domain",
     "what counts as one site", 0, NULL},
    {"robots", SETTING_CHOICE, HOST, AT(robots), "obey", "obey|ignore",
     "whether robots.txt is heeded", 0, NULL},
    {"nofollow", SETTING_CHOICE, HOST, AT(nofollow), "auto", "auto|obey|ignore",
     "whether nofollow is heeded; auto is as robots", 0, NULL},
    {"agent", SETTING_TEXT, HOST, AT(agent), "trawl/" TRAWL_VERSION, "TEXT",
     "User-Agent; its first token picks the robots.txt group", 0, check_line},

    {"follow", SETTING_SWITCH, 0, AT(follow), "on", "on|off",
     "whether links are followed", 0, NULL},
    {"scope", SETTING_CHOICE, 0, AT(scope), "host", "host|domain|prefix|any",
     "which links are followed", 0, NULL},
    {"include", SETTING_LIST, 0, AT(include), "", "REGEX",
     "follow only links that match one of these", 0, check_pattern},
    {"exclude", SETTING_LIST, 0, AT(exclude), "", "REGEX",
     "follow no link or redirect that matches", 0, check_pattern},
    {"max-depth", SETTING_COUNT, 0, AT(max_depth), "none", "N",
     "links from a seed; 0 fetches just the seeds", 0, NULL},
    {"max-pages", SETTING_COUNT, 0, AT(max_pages), "none", "N",
     "jobs admitted in all", 0, NULL},
    {"max-host-pages", SETTING_COUNT, 0, AT(max_host_pages), "none", "N",
     "jobs of one host, past which its links are left", 0, NULL},
    {"assets", SETTING_SWITCH, 0, AT(assets), "off", "on|off",
     "also fetch images, scripts, style sheets and downloads", 0, NULL},
    {"sitemaps", SETTING_SWITCH, 0, AT(sitemaps), "off", "on|off",
     "also read the sitemaps that a seed's robots.txt names", 0, NULL},
    {"check-links", SETTING_SWITCH, 0, AT(check_links), "off", "on|off",
     "request every link and asset once, and report the broken", 0, NULL},
    {"check-fragments", SETTING_SWITCH, 0, AT(check_fragments), "off", "on|off",
     "with check-links, also check that each #anchor exists", 0, NULL},
    {"strip-params", SETTING_TEXT, 0, AT(strip_params), TRACKING_PARAMETERS, "NAME,...",
     "query parameters dropped from links, or none", 0, NULL},
    {"learn-traps", SETTING_SWITCH, HOST, AT(learn_traps), "on", "on|off",
     "put off the kinds of link that have yielded nothing new", 0, NULL},
    {"max-url-length", SETTING_COUNT, 0, AT(max_url_length), "2048", "N",
     "longest link followed", 1, NULL},
    {"max-segment-repeats", SETTING_COUNT, 0, AT(max_segment_repeats), "10", "N",
     "times that one segment may occur in a link's path", 1, NULL},
    {"max-query-variants", SETTING_COUNT, 0, AT(max_query_variants), "200000", "N",
     "links that differ only in their query", 1, NULL},
    {"max-series", SETTING_COUNT, 0, AT(max_series), "1000", "N",
     "pages in a row that only lead to the next like them", 1, NULL},

    {"retries", SETTING_COUNT, HOST, AT(retries), "3", "N",
     "further attempts after a failure", 0, NULL},
    {"backoff", SETTING_DURATION, HOST, AT(backoff_ms), "1s", "D",
     "wait before the first retry; it doubles", 0, NULL},
    {"max-retry-after", SETTING_DURATION, HOST, AT(max_retry_after_ms), "1h", "D",
     "longest that a Retry-After holds a host", 0, NULL},
    {"max-outage", SETTING_DURATION, HOST, AT(max_outage_ms), "1h", "D",
     "how long a host's jobs wait while it is down; 10m in a folder", 0, NULL},
    {"connect-timeout", SETTING_DURATION, HOST, AT(connect_timeout_ms), "10s", "D",
     "time to resolve and connect", 1, NULL},
    {"timeout", SETTING_DURATION, HOST, AT(timeout_ms), "60s", "D",
     "time for a whole attempt", 1, NULL},
    {"max-body", SETTING_SIZE, HOST, AT(max_body), "10MB", "SIZE",
     "a longer body is cut, before or after decompression", 0, NULL},
    {"download", SETTING_LIST, 0, AT(download), "", "REGEX",
     "save the URLs that match as files", 0, check_pattern},
    {"max-file", SETTING_SIZE, HOST, AT(max_file), "10GB", "SIZE",
     "the largest file that is saved", 1, NULL},
    {"header", SETTING_LIST, CREDENTIAL, AT(headers), "", "'NAME: VALUE'",
     "a request header, for the hosts named", 0, check_header},
    {"basic-auth", SETTING_TEXT, CREDENTIAL, AT(basic_auth), "", "USER:PASSWORD",
     "basic credentials, for the hosts named", 0, check_basic_auth},
    {"bearer-token", SETTING_TEXT, CREDENTIAL, AT(bearer_token), "", "TOKEN",
     "bearer credentials, for the hosts named", 0, check_line},
    {"proxy", SETTING_LIST, HOST | SETTING_SECRET, AT(proxies), "", "URL",
     "http, https, socks5 or socks5h proxy; several rotate", 0, check_proxy},
    {"cookies", SETTING_SWITCH, HOST, AT(cookies), "on", "on|off",
     "whether cookies are kept and sent", 0, NULL},
    {"cookies-file", SETTING_TEXT, 0, AT(cookies_file), "", "FILE",
     "a browser's cookies.txt, imported when this is set", 0, NULL},

    {"render", SETTING_CHOICE, HOST, AT(render), "off", "off|auto|always",
     "whether a browser runs pages' scripts; auto is where that gains", 0, NULL},
    {"render-wait", SETTING_TEXT, HOST, AT(render_wait), "", "SELECTOR",
     "what a rendered page must show", 0, NULL},
    {"render-click", SETTING_TEXT, HOST, AT(render_click), "", "SELECTOR",
     "what to click in a rendered page, until nothing more comes", 0, NULL},
    {"render-scroll", SETTING_SWITCH, HOST, AT(render_scroll), "off", "on|off",
     "scroll a rendered page until nothing more comes", 0, NULL},

    {"keep", SETTING_KEEP, 0, AT(keep), "", "KEY,...",
     "links, headers, body, timeline, metadata, text, markdown", 0, NULL},
    {"field", SETTING_LIST, 0, AT(fields), "", "NAME=SELECTOR",
     "a value to take from each page", 0, NULL},
    {"field-type", SETTING_LIST, 0, AT(field_types), "", "NAME=TYPE",
     "read a field as a number, price, currency or date", 0, NULL},
    {"content", SETTING_LIST, 0, AT(content), "", "SELECTOR",
     "the main content, for text and Markdown; else it is guessed", 0, NULL},
    {"content-exclude", SETTING_LIST, 0, AT(content_exclude), "", "SELECTOR",
     "what to drop from the main content", 0, NULL},
    {"markdown-links", SETTING_SWITCH, 0, AT(markdown_links), "on", "on|off",
     "with off, links and images in Markdown become their text", 0, NULL},
    {"rules", SETTING_TEXT, 0, AT(rules), "", "JSON",
     "fields, items, links and content by URL; written in crawl.yaml", 0, NULL},
    {"results-list", SETTING_TEXT, 0, AT(results_list), "", "KEY",
     "a Redis list that also gets every record", 0, NULL},
    {"max-results", SETTING_COUNT, 0, AT(max_results), "10000", "N",
     "length of the results list at which the crawl waits", 1, NULL},
    {"reply-ttl", SETTING_DURATION, 0, AT(reply_ttl_ms), "1h", "D",
     "how long an unread reply is kept", 1, NULL},

    {"every", SETTING_DURATION, 0, AT(every_ms), "none", "D",
     "time from one round's start to the next, in a fleet", 1000, NULL},
    {"deadline", SETTING_DURATION, 0, AT(deadline_ms), "none", "D",
     "time that a round may take; one that cannot warns", 1, NULL},
    {"revisit", SETTING_CHOICE, 0, AT(revisit), "fixed", "fixed|adaptive",
     "whether pages that change are fetched more often", 0, NULL},
    {"revisit-min", SETTING_DURATION, 0, AT(revisit_min_ms), "none", "D",
     "shortest adaptive interval; by default every / 4", 1000, NULL},
    {"revisit-max", SETTING_DURATION, 0, AT(revisit_max_ms), "none", "D",
     "longest adaptive interval; by default every * 4", 1000, NULL},
    {"history", SETTING_COUNT, 0, AT(history), "10", "N",
     "rounds whose changes are kept", 1, NULL},
    {"require", SETTING_LIST, 0, AT(required), "", "FIELD",
     "a page without this field fails; twenty pause its host", 0, NULL},
    {"login", SETTING_TEXT, SETTING_SECRET, AT(login), "", "JOB",
     "a form or a job that logs in; written in crawl.yaml", 0, login_check},

    {"max-backlog", SETTING_SIZE, 0, AT(max_backlog), "256MB", "SIZE",
     "fetched pages that may wait in Redis", 1, NULL},
    {"max-frontier", SETTING_COUNT, 0, AT(max_frontier), "10000000", "N",
     "waiting jobs that Redis may hold; the rest wait in the store", 1, NULL},
    {"max-dead", SETTING_COUNT, 0, AT(max_dead), "100000", "N",
     "dead jobs kept; the oldest go first", 1, NULL},
    {"seen-for", SETTING_DURATION, 0, AT(seen_for_ms), "none", "D",
     "time after which a URL may be fetched again", 1000, NULL},
    {"worker-timeout", SETTING_DURATION, 0, AT(worker_timeout_ms), "15s", "D",
     "time within which a silent daemon's work is taken over", 1000, NULL},
    {"shards", SETTING_COUNT, 0, AT(shards), "12", "N",
     "parts of a crawl on Redis Cluster; fixed at its start", 1, NULL},
};
/* clang-format on */

const size_t SETTING_TABLE_SIZE = COUNT_OF(SETTING_TABLE);

const struct setting *setting_find(struct str name, struct error *err)
{
    const char *names[COUNT_OF(SETTING_TABLE)];
    for (size_t i = 0; i < COUNT_OF(SETTING_TABLE); i++) {
        names[i] = SETTING_TABLE[i].name;
        if (str_is(name, names[i])) {
            return &SETTING_TABLE[i];
        }
    }
    suggest_error(err, "setting", name, names, COUNT_OF(names));
    return NULL;
}

static bool parse_choice(struct str text, const char *words, int64_t *index, struct error *err)
{
    struct str rest = str_of(words);
    for (*index = 0; rest.ptr; ++*index) {
        if (str_equal_nocase(str_cut(&rest, '|'), text)) {
            return true;
        }
    }
    return error_set(err, "\"%.*s\" is not one of %s", STR_ARG(str_head(text, 80)), words);
}

static bool parse_switch(struct str text, int64_t *on, struct error *err)
{
    /* People who write YAML expect all of these words to work. */
    if (!parse_choice(text, "off|on|false|true|no|yes", on, err)) {
        return parse_choice(text, "off|on", on, err);
    }
    *on %= 2;
    return true;
}

static bool parse_keep(struct str text, int64_t *bits, struct error *err)
{
    static const char *const NAMES[] = {"links", "headers",  "body",    "timeline",
                                        "text",  "metadata", "markdown"};
    for (*bits = 0; text.len;) {
        struct str name = str_trim(str_cut(&text, ','));
        enum record_key key;
        if (!record_key_find(name, &key) || key < RECORD_FIRST_EXTRA || key > RECORD_MARKDOWN) {
            return suggest_error(err, "key", name, NAMES, COUNT_OF(NAMES));
        }
        *bits |= RECORD_BIT(key);
    }
    if (*bits & (RECORD_BIT(RECORD_BODY) | RECORD_BIT(RECORD_BODY_BASE64))) {
        *bits |= RECORD_BIT(RECORD_BODY) | RECORD_BIT(RECORD_BODY_BASE64);
    }
    return true;
}

static bool parse_by_type(const struct setting *setting, struct str text, int64_t *number,
                          struct error *err)
{
    switch (setting->type) {
    case SETTING_COUNT:
        return units_parse_count(text, number, err);
    case SETTING_DURATION:
        return units_parse_duration(text, number, err);
    case SETTING_SIZE:
        return units_parse_size(text, number, err);
    case SETTING_RATE:
        return units_parse_rate(text, number, err);
    case SETTING_SWITCH:
        return parse_switch(text, number, err);
    case SETTING_CHOICE:
        return parse_choice(text, setting->value, number, err);
    case SETTING_KEEP:
        return parse_keep(text, number, err);
    default:
        return !setting->check || !text.len || setting->check(text, err);
    }
}

bool setting_parse(const struct setting *setting, struct str text, int64_t *number,
                   struct error *err)
{
    *number = 0;
    bool has_auto = str_is(STR("auto"), setting->initial);
    if (has_auto && str_is_nocase(text, "auto")) {
        *number = SETTING_AUTO;
        return true;
    }
    if (str_is_nocase(text, "none") && setting->type != SETTING_CHOICE &&
        (has_auto || str_is(STR("none"), setting->initial))) {
        *number = SETTING_NONE;
        return true;
    }
    if (!parse_by_type(setting, text, number, err)) {
        return error_wrap(err, "%s", setting->name);
    }
    if (*number < setting->least) {
        return error_set(err, "%s must be at least %s", setting->name,
                         setting->type == SETTING_DURATION ? units_duration(setting->least).text
                                                           : "1");
    }
    if (setting->offset == AT(max_body) && *number > SETTINGS_LARGEST_BODY) {
        return error_set(err, "max-body may be at most %s", units_size(SETTINGS_LARGEST_BODY).text);
    }
    if (setting->offset == AT(shards) && *number > SETTINGS_MOST_SHARDS) {
        return error_set(err, "shards may be at most %d", SETTINGS_MOST_SHARDS);
    }
    return true;
}
