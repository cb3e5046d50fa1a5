#include "common/core/policy/robots.h"

#include "common/core/base/mem.h"
#include "common/core/policy/robots_pattern.h"

/* Part of a robots' strings. */
struct span {
    uint32_t at, len;
};

struct rule {
    struct span pattern, text;
    int line;
    bool allows;
};

struct robots {
    struct buf strings;
    struct rule *rules; /* in order of precedence */
    size_t rule_count, rule_capacity;
    struct span *sitemaps;
    size_t sitemap_count, sitemap_capacity;
    int64_t crawl_delay_ms;
};

enum key {
    KEY_UNKNOWN,
    KEY_AGENT,
    KEY_ALLOW,
    KEY_DISALLOW,
    KEY_DELAY,
    KEY_SITEMAP,
};

/* With the common misspellings, since their authors meant to keep crawlers out. */
static const struct {
    const char *name;
    enum key key;
} KEYS[] = {
    {"user-agent", KEY_AGENT},  {"useragent", KEY_AGENT},   {"user agent", KEY_AGENT},
    {"allow", KEY_ALLOW},       {"disallow", KEY_DISALLOW}, {"dissallow", KEY_DISALLOW},
    {"dissalow", KEY_DISALLOW}, {"disalow", KEY_DISALLOW},  {"crawl-delay", KEY_DELAY},
    {"sitemap", KEY_SITEMAP},   {"site-map", KEY_SITEMAP},
};

struct line {
    int number;
    enum key key;
    struct str text, value;
};

/* How closely a User-agent line fits. Only the closest groups in the file count. */
enum fit {
    FIT_NONE,
    FIT_ANYONE,
    FIT_NAMED,
};

/* A run of User-agent lines, and the lines that follow it. */
struct group {
    enum fit fit;
    bool has_body;
};

/* RFC 9309 lets only a rule end a run of User-agent lines. A Crawl-delay is surely meant for the
 * agents above it and not for those below, so its groups are tracked apart. */
struct reader {
    struct robots *robots;
    struct str agent_token;
    enum fit best;
    struct group rules, delay;
};

static struct span keep_string(struct robots *robots, struct str text)
{
    struct span span = {(uint32_t)robots->strings.len, (uint32_t)text.len};
    buf_add(&robots->strings, text);
    return span;
}

static struct str string_at(const struct robots *robots, struct span span)
{
    return (struct str){robots->strings.ptr + span.at, span.len};
}

/* The RFC's tokens have no digits, but real ones do: MJ12bot. */
static struct str product_token(struct str agent)
{
    size_t len = 0;
    while (len < agent.len && (ascii_is_alpha(agent.ptr[len]) || ascii_is_digit(agent.ptr[len]) ||
                               agent.ptr[len] == '-' || agent.ptr[len] == '_')) {
        len++;
    }
    return str_head(agent, len);
}

static enum fit fit_of(struct str value, struct str agent_token)
{
    if (str_starts(value, "*") && (value.len == 1 || ascii_is_space(value.ptr[1]))) {
        return FIT_ANYONE;
    }
    return agent_token.len && str_equal_nocase(product_token(value), agent_token) ? FIT_NAMED
                                                                                  : FIT_NONE;
}

static void join_group(struct group *group, enum fit fit)
{
    if (group->has_body || fit > group->fit) {
        *group = (struct group){.fit = fit};
    }
}

static bool applies(const struct reader *reader, struct group group)
{
    return group.fit != FIT_NONE && group.fit == reader->best;
}

static void read_agent(struct reader *reader, struct str value)
{
    enum fit fit = fit_of(value, reader->agent_token);
    if (fit > reader->best) {
        reader->best = fit;
        reader->robots->rule_count = 0;
        reader->robots->crawl_delay_ms = 0;
    }
    join_group(&reader->rules, fit);
    join_group(&reader->delay, fit);
}

static void read_rule(struct reader *reader, const struct line *line)
{
    struct robots *robots = reader->robots;
    reader->rules.has_body = reader->delay.has_body = true;
    if (!line->value.len || !applies(reader, reader->rules)) {
        return;
    }
    struct rule rule = {.line = line->number, .allows = line->key == KEY_ALLOW};
    rule.text = keep_string(robots, line->text);
    rule.pattern.at = (uint32_t)robots->strings.len;
    robots_pattern_compile(&robots->strings, line->value);
    rule.pattern.len = (uint32_t)robots->strings.len - rule.pattern.at;
    robots->rules =
        mem_grow(robots->rules, &robots->rule_capacity, robots->rule_count, sizeof rule);
    robots->rules[robots->rule_count++] = rule;
}

/* Reads the seconds that `value` starts with. Not strtod(), which heeds the locale and takes
 * "inf" and "0x10". */
static int64_t parse_delay_ms(struct str value)
{
    int64_t ms = 0;
    size_t i = 0;
    for (; i < value.len && ascii_is_digit(value.ptr[i]) && ms < ROBOTS_MAX_DELAY_MS; i++) {
        ms = ms * 10 + (value.ptr[i] - '0') * 1000;
    }
    if (i < value.len && (value.ptr[i] == '.' || value.ptr[i] == ',')) {
        bool has_remainder = false;
        for (int64_t place_ms = 100; ++i < value.len && ascii_is_digit(value.ptr[i]);
             place_ms /= 10) {
            ms += (value.ptr[i] - '0') * place_ms;
            has_remainder = has_remainder || (!place_ms && value.ptr[i] != '0');
        }
        ms += has_remainder;
    }
    return ms < ROBOTS_MAX_DELAY_MS ? ms : ROBOTS_MAX_DELAY_MS;
}

static void read_delay(struct reader *reader, struct str value)
{
    int64_t delay_ms = parse_delay_ms(value);
    reader->delay.has_body = true;
    if (applies(reader, reader->delay) && delay_ms > reader->robots->crawl_delay_ms) {
        reader->robots->crawl_delay_ms = delay_ms;
    }
}

static void read_sitemap(struct robots *robots, struct str value)
{
    if (value.len) {
        robots->sitemaps = mem_grow(robots->sitemaps, &robots->sitemap_capacity,
                                    robots->sitemap_count, sizeof *robots->sitemaps);
        robots->sitemaps[robots->sitemap_count++] = keep_string(robots, value);
    }
}

static void read_line(struct reader *reader, const struct line *line)
{
    switch (line->key) {
    case KEY_AGENT:
        read_agent(reader, line->value);
        break;
    case KEY_ALLOW:
    case KEY_DISALLOW:
        read_rule(reader, line);
        break;
    case KEY_DELAY:
        read_delay(reader, line->value);
        break;
    case KEY_SITEMAP:
        read_sitemap(reader->robots, line->value);
        break;
    case KEY_UNKNOWN:
        break;
    }
}

static bool has_space(struct str text)
{
    return str_find(text, ' ') < text.len || str_find(text, '\t') < text.len;
}

/* A forgotten colon is forgiven on a line of two words, which is unlikely to be prose. */
static struct line split_line(struct str text, int number)
{
    text = str_trim(str_cut(&text, '#'));
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        if (!str_starts_nocase(text, KEYS[i].name)) {
            continue;
        }
        struct str after = str_skip(text, strlen(KEYS[i].name));
        struct str value = str_trim(after);
        bool has_colon = str_starts(value, ":");
        if (has_colon || (value.len < after.len && !has_space(value))) {
            return (struct line){number, KEYS[i].key, text, str_trim(str_skip(value, has_colon))};
        }
    }
    return (struct line){.key = KEY_UNKNOWN};
}

static bool ends_line(char c)
{
    return c == '\n' || c == '\r';
}

static struct str take_line(struct str *rest)
{
    size_t len = 0;
    while (len < rest->len && !ends_line(rest->ptr[len])) {
        len++;
    }
    struct str line = str_head(*rest, len);
    *rest = str_skip(*rest, len);
    *rest = str_skip(*rest, str_starts(*rest, "\r\n") ? 2 : 1);
    return line;
}

static struct str readable_part(struct str text)
{
    /* Half of "Allow: /public" would allow far more than the whole. */
    if (text.len >= ROBOTS_MAX_BYTES) {
        text.len = ROBOTS_MAX_BYTES;
        while (text.len && !ends_line(text.ptr[text.len - 1])) {
            text.len--;
        }
    }
    /* Even the start of a byte order mark is skipped. */
    for (const char *mark = "\xEF\xBB\xBF"; *mark && text.len && text.ptr[0] == *mark; mark++) {
        text = str_skip(text, 1);
    }
    return text;
}

/* The longest pattern wins, and Allow wins a tie. */
static int compare_rules(const void *first, const void *second)
{
    const struct rule *a = first;
    const struct rule *b = second;
    if (a->pattern.len != b->pattern.len) {
        return a->pattern.len > b->pattern.len ? -1 : 1;
    }
    return a->allows != b->allows ? b->allows - a->allows : a->line - b->line;
}

struct robots *robots_parse(struct str text, struct str agent)
{
    struct robots *robots = mem_new(sizeof *robots);
    struct reader reader = {.robots = robots, .agent_token = product_token(str_trim(agent))};
    text = readable_part(text);
    for (int number = 1; text.len; number++) {
        struct line line = split_line(take_line(&text), number);
        read_line(&reader, &line);
    }
    if (robots->rule_count) {
        qsort(robots->rules, robots->rule_count, sizeof *robots->rules, compare_rules);
    }
    return robots;
}

void robots_free(struct robots *robots)
{
    if (robots) {
        buf_clear(&robots->strings);
        free(robots->rules);
        free(robots->sitemaps);
        free(robots);
    }
}

struct robots_verdict robots_check(const struct robots *robots, struct str target)
{
    struct robots_verdict verdict = {.allowed = true};
    if (str_is(target, "/robots.txt")) {
        return verdict;
    }
    struct robots_target prepared = {.raw = target};
    for (size_t i = 0; i < robots->rule_count && !verdict.line; i++) {
        const struct rule *rule = &robots->rules[i];
        if (robots_pattern_matches(string_at(robots, rule->pattern), &prepared)) {
            verdict =
                (struct robots_verdict){rule->allows, rule->line, string_at(robots, rule->text)};
        }
    }
    robots_target_clear(&prepared);
    return verdict;
}

int64_t robots_crawl_delay_ms(const struct robots *robots)
{
    return robots->crawl_delay_ms;
}

size_t robots_memory(const struct robots *robots)
{
    return sizeof *robots + robots->strings.capacity +
           robots->rule_capacity * sizeof *robots->rules +
           robots->sitemap_capacity * sizeof *robots->sitemaps;
}

size_t robots_sitemap_count(const struct robots *robots)
{
    return robots->sitemap_count;
}

struct str robots_sitemap(const struct robots *robots, size_t i)
{
    return string_at(robots, robots->sitemaps[i]);
}
