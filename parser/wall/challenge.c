#include "parser/wall/challenge.h"

#include "common/core/base/mem.h"
#include "common/core/http/header.h"

/* An article on the subject has a longer title, and the site's links around it. */
enum {
    MOST_LINKS = 5,
    LONGEST_TITLE = 60,
    UNTITLED_BYTES = 400,
    SMALL_LINKS = 2,
    SMALL_BYTES = 8192
};

static const char *const PHRASES[] = {
    "just a moment",
    "one moment, please",
    "attention required",
    "checking your browser",
    "access denied",
    "has been denied",
    "been blocked",
    "request blocked",
    "you are human",
    "you are a human",
    "are you human",
    "are you a human",
    "are you a robot",
    "not a robot",
    "robot check",
    "human verification",
    "bot verification",
    "security check",
    "captcha",
    "pardon our interruption",
    "ddos-guard",
    "under maintenance",
    "for maintenance",
    "maintenance mode",
    "scheduled maintenance",
    "back soon",
    "be right back",
    "temporarily unavailable",
};

/* In the body of a small page, whose title may be no more than the site's name. */
static const char *const SENTENCES[] = {
    "verify you are human",   "verifying you are human",       "checking your browser",
    "unusual traffic from",   "enable javascript and cookies", "captcha-delivery.",
    "/challenge-platform/h/", "_incapsula_resource",
};

/* Parts of words, and the means by which a page tests a browser or asks it to come back. */
static const char *const HINTS[] = {
    "verif",
    "blocked",
    "denied",
    "forbidden",
    "captcha",
    "challenge",
    "turnstile",
    "a robot",
    "human",
    "traffic",
    "automated",
    "too many",
    "try again",
    "please wait",
    "maintenance",
    "unavailable",
    "document.cookie",
    "location.reload",
    "http-equiv=\"refresh",
    "http-equiv=refresh",
};

static bool has_any(struct str text, const char *const *parts, size_t count)
{
    char lower[SMALL_BYTES];
    text = str_head(text, sizeof lower);
    for (size_t i = 0; i < text.len; i++) {
        lower[i] = ascii_lower(text.ptr[i]);
    }
    for (size_t i = 0; text.len && i < count; i++) {
        if (memmem(lower, text.len, parts[i], strlen(parts[i]))) {
            return true;
        }
    }
    return false;
}

static bool is_small(const struct page *page)
{
    return page->links.count <= SMALL_LINKS && page->body.kind == MEDIA_HTML &&
           page->body.bytes.len <= SMALL_BYTES;
}

bool challenge_may_be(const struct page *page)
{
    return is_small(page) &&
           (page->is_noindex || has_any(page->body.bytes, HINTS, COUNT_OF(HINTS)));
}

bool challenge_is(const struct page *page, struct str title)
{
    if (page->links.count > MOST_LINKS || page->body.kind != MEDIA_HTML ||
        title.len > LONGEST_TITLE) {
        return false;
    }
    struct str text = title.len ? title : str_head(page->body.bytes, UNTITLED_BYTES);
    if (has_any(text, PHRASES, COUNT_OF(PHRASES)) ||
        (is_small(page) && has_any(page->body.bytes, SENTENCES, COUNT_OF(SENTENCES)))) {
        return true;
    }
    /* Cloudflare and AWS say so themselves. */
    return str_is_nocase(title, "maintenance") || header_find(page->head, "cf-mitigated").ptr ||
           header_find(page->head, "x-amzn-waf-action").ptr;
}
