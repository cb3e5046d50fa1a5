/* The crawl settings in force, compiled from a document of what the operator set:
 *
 *     {"": {"delay": ["1s"]}, "example.org": {"header": ["A: 1", "B: 2"]}}
 *
 * The key "" is the whole crawl, "*" every host, and others a host or host:port. A key that is an
 * origin, "https://example.org:443", has only the credentials that were bound to a seed. */
#pragma once

#include <jansson.h>

#include "common/core/settings/setting_table.h"
#include "common/core/settings/setting_values.h"
#include "common/core/url/url.h"

/* Takes its own reference to `document`, which must not change afterwards; NULL gives the
 * defaults. Names that this version does not know are ignored. NULL if a value is wrong. */
struct settings *settings_new(json_t *document, struct error *err);
struct settings *settings_retain(struct settings *settings);
void settings_release(struct settings *settings);

/* Both return the settings with a host's overrides applied. `key` is a host or host:port. The
 * result lives as long as `settings`. */
const struct settings *settings_for_key(const struct settings *settings, struct str key);
const struct settings *settings_for_url(const struct settings *settings, const struct url *url);

/* Which keys a request may take a credential from. Each includes those of the one before. */
enum settings_reach {
    SETTINGS_BY_PORT, /* its origin, and its host with its port */
    SETTINGS_BY_STAR, /* "*" */
    SETTINGS_BY_HOST, /* its host, and its site */
};

/* Returns the values of the credential `name` under the narrowest key for `url`, or NULL. Use
 * identity.h, which decides on the reach. */
const json_t *settings_credential(const struct settings *settings, const char *name,
                                  const struct url *url, enum settings_reach reach);

/* Returns the key of the origin of `url` or, with `as_https`, of its https form; for free(). */
char *settings_origin_key(const struct url *url, bool as_https);

/* Whether `key` is the key of an origin of `host`, which may have a port. */
bool settings_key_is_origin_of(struct str key, struct str host);

/* Both return the site, which is the unit of politeness: the host itself or, under `politeness-key
 * domain`, its registered domain. `key` may have a port. */
struct str settings_site(const struct settings *settings, struct str host);
struct str settings_site_of_key(const struct settings *settings, struct str key);

/* The `delay` in force. A `rate` replaces the default delay, but not one that the operator set. */
int64_t settings_delay_ms(const struct settings *settings);

/* `settings` are those of the host of the page that has the link. */
bool settings_obeys_nofollow(const struct settings *settings);

/* The name under which the store keeps the crawl's settings and its frontier. A fleet's is
 * `crawl_name`. A folder's document has its own as SETTINGS_STORE_KEY, since several folders may
 * share a store. */
#define SETTINGS_STORE_KEY "(key in the store)"
const char *settings_store_key(const struct settings *settings, const char *crawl_name);
bool settings_are_of_folder(const struct settings *settings);

/* The product token that robots.txt and nofollow directives address. */
struct str settings_agent_token(const struct settings *settings);
