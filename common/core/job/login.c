#include "common/core/job/login.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/suggest.h"

enum {
    LONGEST_NAME = 32 /* of a part of a URL that is only a command; a longer one is a title */
};

bool login_is_form(struct str setting)
{
    return str_starts(str_trim(setting), "{") &&
           (json_text_get(setting, "page").ptr || json_text_get(setting, "fill").ptr);
}

bool login_make_job(struct job *job, struct str setting, struct error *err)
{
    bool is_form = login_is_form(setting);
    char *page = is_form ? json_text_dup(json_text_get(setting, "page")) : NULL;
    bool ok = is_form
                  ? (page || error_set(err, "expected the URL of the page that has the form")) &&
                        job_from_push(job, str_of(page), "", 0, err)
                  : job_from_push(job, setting, "", 0, err);
    job->flags = JOB_LOGIN | (is_form ? JOB_LOGIN_PAGE : 0);
    free(page);
    return ok || (is_form && error_wrap(err, "page"));
}

static bool check_form(json_t *form, struct error *err)
{
    static const char *const KEYS[] = {"page", "fill", "expect"};
    const char *key;
    json_t *value;
    json_object_foreach (form, key, value) {
        if (strcmp(key, KEYS[0]) != 0 && strcmp(key, KEYS[1]) != 0 && strcmp(key, KEYS[2]) != 0) {
            return suggest_error(err, "key", str_of(key), KEYS, COUNT_OF(KEYS));
        }
    }
    json_t *fill = json_object_get(form, "fill");
    json_object_foreach (fill, key, value) {
        if (!json_is_string(value)) {
            return error_set(err, "fill: the value of %.100s must be text; put it in quotes", key);
        }
    }
    value = json_object_get(form, "expect");
    return (json_object_size(fill) ||
            error_set(err, "fill: expected the form's fields by name, as in {user: me}")) &&
           (!value || json_is_string(value) ||
            error_set(err, "expect: expected a selector in quotes"));
}

bool login_check(struct str setting, struct error *err)
{
    struct job job;
    job_init(&job);
    json_t *form = login_is_form(setting) ? json_loadb(setting.ptr, setting.len, 0, NULL) : NULL;
    bool ok =
        (!login_is_form(setting) || check_form(form, err)) && login_make_job(&job, setting, err);
    json_decref(form);
    job_clear(&job);
    return ok;
}

static bool names_logout(struct str part)
{
    static const char *const WORDS[] = {"logout",      "logoff",    "signout",
                                        "signoff",     "abmelden",  "ausloggen",
                                        "deconnexion", "uitloggen", "cerrarsesion"};
    char letters[LONGEST_NAME + 1];
    size_t len = 0;
    part = str_cut(&part, '.');
    for (size_t i = 0; i < part.len && part.len <= LONGEST_NAME; i++) {
        letters[len] = ascii_lower(part.ptr[i]);
        len += ascii_is_alpha(part.ptr[i]);
    }
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (str_ends((struct str){letters, len}, WORDS[i])) {
            return true;
        }
    }
    return false;
}

bool login_is_ended_by(const struct url *url)
{
    for (const char *at = url_target(url).ptr; *at; at += *at != '\0') {
        struct str part = {at, strcspn(at, "/?&=;")};
        if (names_logout(part)) {
            return true;
        }
        at += part.len;
    }
    return false;
}

bool login_is_asked_for_by(const struct url *url)
{
    static const char *const WORDS[] = {"login",   "log-in",  "log_in", "logon",   "signin",
                                        "sign-in", "sign_in", "/auth",  "/session"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (str_contains_nocase(url_path(url), WORDS[i])) {
            return true;
        }
    }
    return false;
}
