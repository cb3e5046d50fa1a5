#include "cli/report/why_answer.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/core/base/text.h"

void why_answer_say(struct why_answer *answer, const char *format, ...)
{
    char sentence[2048];
    struct buf line = {0};
    va_list args;
    va_start(args, format);
    vsnprintf(sentence, sizeof sentence, format, args);
    va_end(args);
    text_add_printable(&line, str_of(sentence));
    json_array_append_new(answer->lines, json_string(buf_text(&line)));
    buf_clear(&line);
}

const char *why_answer_say_limit(struct why_answer *answer, const struct site_status *site)
{
    struct host_limit limit = host_limit_find(site);
    if (limit.kind) {
        why_answer_say(answer, "%.*s is held by %s: %s.", STR_ARG(site->name), limit.phrase,
                       limit.cure);
    }
    return limit.kind;
}

void why_answer_say_robots_cure(struct why_answer *answer)
{
    why_answer_say(
        answer,
        "Only the site's owner can allow it. If the site is yours, or its owner agrees, "
        "run trawl config --host %.*s robots=ignore, and push the URL with \"force\": true.",
        STR_ARG(settings_site(answer->settings, url_host(&answer->url))));
}
