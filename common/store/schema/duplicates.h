/* `trawl_digests` has each row's digests, by which its duplicates are found. A stored format, which
 * both a new store and a migration use. Private to this layer. */
#pragma once

#define ADD_DIGESTS                                                                                \
    "INSERT INTO trawl_digests SELECT new.body_digest, new.seq WHERE new.body_digest IS NOT NULL;" \
    "INSERT INTO trawl_digests SELECT new.text_digest, new.seq WHERE new.text_digest <> "          \
    "new.body_digest;"
#define DROP_DIGESTS                                                                               \
    "DELETE FROM trawl_digests WHERE digest = old.body_digest AND page = old.seq;"                 \
    "DELETE FROM trawl_digests WHERE digest = old.text_digest AND page = old.seq;"

/* SQLite would write an index anew for each row of a round, though few digests change. */
#define DUPLICATES_SCHEMA_SQLITE                                                                   \
    "CREATE TABLE trawl_digests (digest INTEGER, page INTEGER, PRIMARY KEY (digest, page))"        \
    " WITHOUT ROWID;"                                                                              \
    "CREATE TRIGGER digests_added AFTER INSERT ON pages BEGIN " ADD_DIGESTS " END;"                \
    "CREATE TRIGGER digests_changed AFTER UPDATE ON pages WHEN new.body_digest IS NOT"             \
    " old.body_digest OR new.text_digest IS NOT old.text_digest"                                   \
    " BEGIN " DROP_DIGESTS ADD_DIGESTS " END;"                                                     \
    "CREATE TRIGGER digests_deleted AFTER DELETE ON pages BEGIN " DROP_DIGESTS " END;"

#define DUPLICATES_SCHEMA_POSTGRES                                                                 \
    "CREATE INDEX pages_by_body ON pages (body_digest, seq);"                                      \
    "CREATE INDEX pages_by_text ON pages (text_digest, seq) WHERE text_digest IS NOT NULL;"        \
    "CREATE VIEW trawl_digests AS SELECT body_digest AS digest, seq AS page FROM pages"            \
    " UNION ALL SELECT text_digest, seq FROM pages;"
