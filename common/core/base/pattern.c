#include "common/core/base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "common/core/base/mem.h"

enum {
    MATCH_STEP_LIMIT = 1000000
};

struct pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
};

struct pattern *pattern_new(struct str source, struct error *err)
{
    int code;
    size_t offset;
    pcre2_code *compiled = pcre2_compile((PCRE2_SPTR)source.ptr, source.len,
                                         PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &code, &offset, NULL);
    if (!compiled) {
        PCRE2_UCHAR message[128];
        pcre2_get_error_message(code, message, sizeof message);
        error_set(err, "\"%.*s\" is not a regular expression: %s at position %zu",
                  STR_ARG(str_head(source, 200)), (const char *)message, offset + 1);
        return NULL;
    }
    struct pattern *pattern = mem_new(sizeof *pattern);
    pcre2_jit_compile(compiled, PCRE2_JIT_COMPLETE);
    pattern->code = compiled;
    pattern->match = mem_check(pcre2_match_data_create_from_pattern(compiled, NULL));
    pattern->limits = mem_check(pcre2_match_context_create(NULL));
    pcre2_set_match_limit(pattern->limits, MATCH_STEP_LIMIT);
    return pattern;
}

void pattern_free(struct pattern *pattern)
{
    if (pattern) {
        pcre2_match_context_free(pattern->limits);
        pcre2_match_data_free(pattern->match);
        pcre2_code_free(pattern->code);
        free(pattern);
    }
}

struct str pattern_capture(const struct pattern *pattern, struct str subject)
{
    const char *text = subject.ptr ? subject.ptr : "";
    int groups = pcre2_match(pattern->code, (PCRE2_SPTR)text, subject.len, 0, 0, pattern->match,
                             pattern->limits);
    const size_t *span = pcre2_get_ovector_pointer(pattern->match);
    if (groups > 1 && span[2] != PCRE2_UNSET) {
        span += 2;
    }
    return groups < 1 || span[1] < span[0] ? STR_NONE
                                           : (struct str){text + span[0], span[1] - span[0]};
}

bool pattern_matches(const struct pattern *pattern, struct str subject)
{
    return pattern_capture(pattern, subject).ptr != NULL;
}
