/* The tables of the items that have a key. A stored format, which both a new store and a migration
 * use. Private to this layer.
 *
 * `trawl_listings` has what each page says of each item. Whoever changes a listing marks the item
 * in `trawl_unsettled` in the same transaction, and its row in `items` is then worked out anew. An
 * `item` is an item_id(), and a `page` an item_page_id(). */
#pragma once

#define ITEMS_TABLES(seq, json, url, create_view)                                                  \
    "CREATE TABLE items (seq " seq " PRIMARY KEY, id bigint UNIQUE, key_field text, key text,"     \
    " url " url ", page bigint, fields " json ", change text, previous " json ", round bigint,"    \
    " first_seen_at text, changed_at text, unlisted_in bigint, state text);"                       \
    "CREATE INDEX items_by_page ON items (page, seq);"                                             \
    "CREATE INDEX items_unlisted ON items (seq) WHERE unlisted_in IS NOT NULL;"                    \
    "CREATE TABLE trawl_listings (seq " seq " PRIMARY KEY, item bigint, page bigint, url text,"    \
    " key_field text, fields text);"                                                               \
    "CREATE INDEX trawl_listings_by_item ON trawl_listings (item, seq);"                           \
    "CREATE INDEX trawl_listings_by_page ON trawl_listings (page, item);"                          \
    "CREATE TABLE trawl_unsettled (seq " seq " PRIMARY KEY, item bigint UNIQUE, mark bigint,"      \
    " cause bigint, round bigint, at text);"                                                       \
    "CREATE TABLE trawl_item_history (round bigint, item bigint, url " url ", key text,"           \
    " field text, was text, now text);"                                                            \
    "CREATE INDEX trawl_item_history_by_round ON trawl_item_history (round, item);" create_view    \
    " changes AS SELECT round, url, meta, field, was AS \"old\", now AS \"new\","                  \
    " CAST(NULL AS text) AS key FROM history UNION ALL"                                            \
    " SELECT round, url, NULL, field, was, now, key FROM trawl_item_history;"

#define ITEMS_SCHEMA_SQLITE                                                                        \
    ITEMS_TABLES("INTEGER", "text", "text", "DROP VIEW IF EXISTS changes; CREATE VIEW")

#define ITEMS_SCHEMA_POSTGRES                                                                      \
    ITEMS_TABLES("bigserial", "json", "text COLLATE \"C\"", "CREATE OR REPLACE VIEW")
