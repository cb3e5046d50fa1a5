/* The tables that hold a crawl's settings and what it has yet to fetch. A stored format, which both
 * a new store and a migration use. Private to this layer.
 *
 * A `crawl` is the digest of a crawl's key in the store. A `prefix` is that of the key and of the
 * prefix of one part of the crawl in Redis, and a `part` is that of those and of when Redis began
 * to hold the part. */
#pragma once

/* `written` and `taken` are ids of exchanges. A chunk that waits has `taken` 0. */
#define FRONTIER_TABLES(seq, url_key, url_column)                                                  \
    "CREATE TABLE trawl_crawls (crawl bigint PRIMARY KEY, state text);"                            \
    "CREATE TABLE trawl_links (seq " seq " PRIMARY KEY, crawl bigint, " url_column "url text,"     \
    " row_key bigint, reason text, depth bigint, parent text, job text,"                           \
    " UNIQUE (" url_key ", row_key));"                                                             \
    "CREATE TABLE trawl_exchanges (part bigint PRIMARY KEY, crawl bigint, id bigint);"             \
    "CREATE TABLE trawl_overflow (seq " seq " PRIMARY KEY, crawl bigint, prefix bigint,"           \
    " part bigint, site text, priority bigint, written bigint, taken bigint, jobs bigint,"         \
    " lines text);"                                                                                \
    "CREATE INDEX trawl_overflow_in_order ON trawl_overflow"                                       \
    " (part, taken, site, priority DESC, seq, jobs);"                                              \
    "CREATE INDEX trawl_overflow_by_exchange ON trawl_overflow (part, written);"

/* A link is forgotten once it has a row. In PostgreSQL the procedure that writes rows does that. */
#define FRONTIER_SCHEMA_SQLITE                                                                     \
    FRONTIER_TABLES("INTEGER", "url", "")                                                          \
    "CREATE TRIGGER link_fetched AFTER INSERT ON pages BEGIN"                                      \
    " DELETE FROM trawl_links WHERE url = new.url AND row_key = new.row_key; END;"

#define FRONTIER_SCHEMA_POSTGRES FRONTIER_TABLES("bigserial", "url_sha256", "url_sha256 bytea, ")

/* Which of two findings of a link is kept. The better is one that Redis has had, and next one that
 * no nofollow bars; and then the shallower. */
#define FRONTIER_RANK(link)                                                                        \
    "CASE WHEN " link ".reason = 'nofollow' THEN 2 WHEN " link ".reason IN ('depth', 'scope',"     \
    " 'include', 'exclude', 'url_length', 'repeats', 'series') THEN 1 ELSE 0 END"

/* Follows ON CONFLICT (...). `is_decided` is SQL for whether the new reason stands in any case. */
#define FRONTIER_UPDATE_LINK(is_decided)                                                           \
    " DO UPDATE SET crawl = excluded.crawl, reason = excluded.reason, depth = excluded.depth,"     \
    " parent = excluded.parent, job = excluded.job WHERE (" is_decided                             \
    " AND excluded.reason IS NOT NULL) OR trawl_links.crawl <> excluded.crawl OR "                 \
    "(" FRONTIER_RANK("trawl_links") " > 0 AND (" FRONTIER_RANK(                                   \
        "excluded") ", excluded.depth) < (" FRONTIER_RANK("trawl_links") ", trawl_links.depth))"
