/* The store in PostgreSQL. A batch is one call of a stored procedure, which the server begins only
 * once it has all of it and commits unasked: an updater that freezes or is cut off is left holding
 * no lock.
 *
 * Nothing is prepared or set beyond a transaction, because a pooler such as PgBouncer may give each
 * transaction another connection, and that connection to another program next. */
#include <inttypes.h>

#include "common/core/base/mem.h"
#include "common/store/backends/pq.h"
#include "common/store/row.h"
#include "common/store/schema/duplicates.h"
#include "common/store/schema/frontier.h"
#include "common/store/schema/items.h"

enum {
    BATCH_MAX_BYTES = 1000 * 1000 * 1000, /* the protocol's limit on a message is 1 GiB */
    SLOWEST_BYTES_PER_MS = 1000,          /* a large batch is given longer, at this pace */
    READ_SILENCE_MS = 120 * 1000,         /* a filter may pass over many rows to find one */
};

/* Advisory locks. The first number is "Trwl". */
#define SCHEMA_LOCK "1416787820, 1"
#define WRITERS_LOCK "1416787820, 2"
#define ITEMS_LOCK "1416787820, 3"

/* json, unlike jsonb, keeps the text as it was and accepts \u0000. */
static const char *const TYPES[ROW_TYPE_COUNT] = {
    [ROW_TYPE_TEXT] = "text COLLATE \"C\"",
    [ROW_TYPE_INT] = "bigint",
    [ROW_TYPE_BOOL] = "boolean",
    [ROW_TYPE_JSON] = "json",
    [ROW_TYPE_ZSTD] = "bytea",
};

static const char *const SENT_TYPES[ROW_TYPE_COUNT] = {
    [ROW_TYPE_TEXT] = "text", [ROW_TYPE_INT] = "text",   [ROW_TYPE_BOOL] = "text",
    [ROW_TYPE_JSON] = "text", [ROW_TYPE_ZSTD] = "bytea",
};

#define QUOTED(text) #text
#define QUOTED_VALUE(macro) QUOTED(macro)

/* The locks below order writers and readers only if each statement sees all earlier commits. */
#define ISOLATION "ISOLATION LEVEL READ COMMITTED"

/* A select list that sets up the current transaction. Every query here has an index to walk. Left
 * to itself on a table whose statistics lag, as in any crawl, the planner sorts all the remaining
 * rows for each chunk of a read. */
#define SETTINGS                                                                                   \
    "set_config('idle_in_transaction_session_timeout', '5s', true),"                               \
    " set_config('lock_timeout', '" QUOTED_VALUE(                                                  \
        LOCK_WAIT_MS) "', true),"                                                                  \
                      " set_config('standard_conforming_strings', 'on', true),"                    \
                      " set_config('enable_seqscan', 'off', true), "                               \
                      "set_config('enable_bitmapscan', 'off', true),"                              \
                      " set_config('enable_hashjoin', 'off', true), "                              \
                      "set_config('enable_mergejoin', 'off', true),"                               \
                      " set_config('jit', 'off', true),"                                           \
                      " CASE current_setting('synchronous_commit') WHEN 'off'"                     \
                      " THEN set_config('synchronous_commit', 'on', true) END"

#define BEGIN_TRANSACTION "BEGIN " ISOLATION "; SELECT " SETTINGS ";"

/* A B-tree refuses an entry over 2,704 bytes. So the key is a digest of the URL, and URLs are
 * looked up through SP-GiST, which takes any length. */
static const char REST_OF_SCHEMA[] =
    "CREATE INDEX pages_by_url ON pages USING spgist (url);"
    "CREATE TABLE links (url text COLLATE \"C\", link text COLLATE \"C\", page bigint);"
    "CREATE INDEX links_by_page ON links (page);"
    "CREATE INDEX links_by_link ON links USING spgist (link);"
    "CREATE FUNCTION trawl_mirror_links() RETURNS trigger LANGUAGE plpgsql"
    " SET search_path FROM CURRENT AS $$ BEGIN"
    "  IF old.links IS NOT NULL THEN DELETE FROM links WHERE page = old.seq; END IF;"
    /* Text cannot hold a NUL. Escaped backslashes are set aside first. */
    "  INSERT INTO links SELECT DISTINCT new.url, value, new.seq FROM json_array_elements_text("
    "   replace(replace(new.links::text, '\\\\', '\\u005c'), '\\u0000', '%00')::json)"
    "   WHERE json_typeof(new.links) = 'array';"
    "  RETURN NULL;"
    " END $$;"
    "CREATE TRIGGER page_added AFTER INSERT ON pages FOR EACH ROW"
    " WHEN (new.links IS NOT NULL) EXECUTE FUNCTION trawl_mirror_links();"
    "CREATE TRIGGER page_changed AFTER UPDATE OF links ON pages FOR EACH ROW"
    " WHEN (new.links::text IS DISTINCT FROM old.links::text)"
    " EXECUTE FUNCTION trawl_mirror_links();"
    "CREATE TRIGGER page_deleted AFTER DELETE ON pages FOR EACH ROW"
    " WHEN (old.links IS NOT NULL) EXECUTE FUNCTION trawl_mirror_links();";

static const char HISTORY_SCHEMA[] =
    "CREATE TABLE history (round bigint, page bigint, url text COLLATE \"C\", meta json,"
    " change text, field text, was text, now text);"
    "CREATE TABLE lastmods (url text COLLATE \"C\", at_ms bigint, sitemap bigint);"
    "CREATE INDEX lastmods_by_url ON lastmods USING spgist (url);"
    "CREATE FUNCTION trawl_keep_history() RETURNS trigger LANGUAGE plpgsql"
    " SET search_path FROM CURRENT AS $$ BEGIN"
    "  DELETE FROM history WHERE round = new.round AND page = new.seq;"
    "  INSERT INTO history SELECT new.round, new.seq, new.url, new.meta, new.change,"
    "   value ->> 0, value ->> 1, value ->> 2 FROM json_array_elements(new.differences);"
    "  IF new.lastmods::text IS DISTINCT FROM old.lastmods::text THEN"
    "   DELETE FROM lastmods WHERE sitemap = new.seq;"
    "   INSERT INTO lastmods SELECT key, value::bigint, new.seq FROM json_each_text(new.lastmods);"
    "  END IF;"
    "  RETURN NULL;"
    " END $$;"
    "CREATE TRIGGER history_begun AFTER INSERT ON pages FOR EACH ROW"
    " WHEN (COALESCE(new.differences, new.lastmods) IS NOT NULL)"
    " EXECUTE FUNCTION trawl_keep_history();"
    "CREATE TRIGGER history_continued AFTER UPDATE ON pages FOR EACH ROW"
    " WHEN (COALESCE(new.differences, old.differences, new.lastmods, old.lastmods) IS NOT NULL)"
    " EXECUTE FUNCTION trawl_keep_history();" ROUNDS_SCHEMA;

/* Sequence numbers are drawn before they are committed, so they can appear out of order. Writers
 * share a lock while they hold any; whoever has it alone sees no gap that will be filled later. */
static const char HORIZON_QUERY[] =
    BEGIN_TRANSACTION "SET LOCAL lock_timeout = '30s';"
                      "SELECT pg_advisory_xact_lock(" WRITERS_LOCK ");"
                      "SELECT max(seq) FROM pages; COMMIT";

struct postgres {
    char *url;
    enum store_mode mode;
    PGconn *conn;
    struct row row;
};

static bool read_version(PGconn *conn, enum store_mode mode, int64_t *version, struct error *err)
{
    const char *exists =
        "SELECT count(*) FROM pg_class WHERE relname = 'trawl_schema' AND pg_table_is_visible(oid)";
    return pq_run(conn, exists, backend_on_int, version, err) &&
           (*version == 0 ||
            pq_run(conn, "SELECT version FROM trawl_schema", backend_on_int, version, err)) &&
           migrate_check_version(*version, mode, err);
}

static void add_schema(struct buf *sql)
{
    buf_add_text(sql, "CREATE TABLE pages (seq bigserial PRIMARY KEY, url_sha256 bytea, ");
    row_list_columns(sql, "@ %", TYPES);
    buf_printf(sql, ", UNIQUE (url_sha256, row_key)); %s%s", REST_OF_SCHEMA, HISTORY_SCHEMA);
    buf_add_text(sql, FRONTIER_SCHEMA_POSTGRES ITEMS_SCHEMA_POSTGRES DUPLICATES_SCHEMA_POSTGRES);
    buf_add_text(sql, "CREATE TABLE trawl_schema AS SELECT 0 AS version;");
}

/* Rows are numbered in the batch's order but locked in their keys' order, which is the same for
 * every updater and so rules out deadlock. Of two records with one key, the newer is taken. */
static void add_upsert(struct buf *sql)
{
    buf_add_text(sql, "WITH batch AS MATERIALIZED (SELECT nextval('pages_seq_seq') AS drawn,"
                      " sha256(convert_to(url, 'UTF8')) AS url_sha256, * FROM unnest(");
    row_list_columns(sql, "$#", NULL);
    buf_add_text(sql, ") AS given (");
    row_list_columns(sql, "@", NULL);
    buf_add_text(sql, ") WHERE (SELECT pg_advisory_xact_lock_shared(" WRITERS_LOCK "))"
                      " IS NOT NULL) INSERT INTO pages (seq, url_sha256, ");
    row_list_columns(sql, "@", NULL);
    buf_add_text(sql, ") SELECT DISTINCT ON (url_sha256, batch.row_key)"
                      " min(drawn) OVER (PARTITION BY url_sha256, batch.row_key), url_sha256, ");
    row_list_columns(sql, "@::%", TYPES);
    buf_add_text(sql, " FROM batch ORDER BY url_sha256, batch.row_key,"
                      " batch.fetched_at COLLATE \"C\" DESC, drawn DESC"
                      " ON CONFLICT (url_sha256, row_key)");
    row_add_update(sql);
}

/* It passes over a link that another updater has locked, since waiting for that could deadlock.
 * It has no join: the planner takes a table that was last seen empty for one of a single row, and
 * would read it whole for each page. */
static void add_forgetting_of_links(struct buf *sql)
{
    buf_printf(sql,
               "DELETE FROM trawl_links WHERE seq = ANY (ARRAY(SELECT (SELECT seq FROM trawl_links"
               " WHERE url_sha256 = sha256(convert_to(page_url, 'UTF8'))"
               " AND row_key = page_key::bigint FOR UPDATE SKIP LOCKED)"
               " FROM unnest($%d, $%d) AS given (page_url, page_key)))",
               1 + ROW_FIRST_RECORD_KEY + RECORD_URL, 1 + ROW_KEY);
}

/* A stored format: the procedure takes an array for each column, so every migration writes it anew.
 * Its first COMMIT ends the call's own transaction, whose isolation can no longer be chosen. */
static void add_write_procedure(struct buf *sql)
{
    buf_add_text(sql, "CREATE OR REPLACE PROCEDURE trawl_write(");
    row_list_columns(sql, "%[]", SENT_TYPES);
    buf_add_text(sql, ") LANGUAGE plpgsql AS $$ BEGIN"
                      " COMMIT; SET TRANSACTION " ISOLATION "; PERFORM " SETTINGS ";");
    add_upsert(sql);
    buf_add_char(sql, ';');
    add_forgetting_of_links(sql);
    buf_add_text(sql, "; COMMIT; END $$;");
}

/* Creates the tables, or migrates them. The version is read again under the lock, since another
 * updater may have got there first. */
static bool update_schema(PGconn *conn, struct error *err)
{
    struct buf sql = {0};
    int64_t version = 0;
    bool ok = pq_run(conn, BEGIN_TRANSACTION "SELECT pg_advisory_xact_lock(" SCHEMA_LOCK ")", NULL,
                     NULL, err);
    ok = ok && read_version(conn, STORE_WRITE, &version, err);
    if (ok && version == 0) {
        add_schema(&sql);
    } else if (ok) {
        migrate_add_steps(&sql, MIGRATE_POSTGRES, version);
    }
    if (version < SCHEMA_VERSION) {
        add_write_procedure(&sql);
    }
    buf_printf(&sql, "UPDATE trawl_schema SET version = %d; COMMIT", SCHEMA_VERSION);
    ok = ok && pq_run(conn, sql.ptr, NULL, NULL, err);
    buf_clear(&sql);
    return ok || (version > 0 && error_wrap(err, "upgrade it from schema %d", (int)version));
}

static bool check_encoding(PGconn *conn, struct error *err)
{
    struct str encoding = str_of(PQparameterStatus(conn, "server_encoding"));
    return str_is(encoding, "UTF8") || str_is(encoding, "SQL_ASCII") ||
           error_set(err, "its encoding, %.*s, cannot hold every page; use createdb -E UTF8",
                     STR_ARG(encoding));
}

static bool set_up(struct postgres *db, struct error *err)
{
    int64_t version = 0;
    bool ok = read_version(db->conn, db->mode, &version, err);
    if (!ok || db->mode == STORE_READ) {
        return ok;
    }
    return check_encoding(db->conn, err) &&
           (version == SCHEMA_VERSION || update_schema(db->conn, err));
}

/* Returns `ok`. After any failure the connection is dropped, whatever state it is in. */
static bool settle(struct postgres *db, bool ok)
{
    if (!ok) {
        PQfinish(db->conn);
        db->conn = NULL;
    }
    return ok;
}

static bool connect_if_need_be(struct postgres *db, struct error *err)
{
    if (settle(db, pq_is_ready(db->conn))) {
        return true;
    }
    db->conn = pq_connect(db->url, err);
    return db->conn && settle(db, set_up(db, err));
}

static bool send_arrays(PGconn *conn, const struct buf *arrays, struct error *err)
{
    const char *values[ROW_COLUMN_COUNT];
    int lengths[ROW_COLUMN_COUNT];
    int binary[ROW_COLUMN_COUNT];
    size_t bytes = 0;
    for (size_t column = 0; column < ROW_COLUMN_COUNT; column++) {
        values[column] = arrays[column].ptr;
        lengths[column] = (int)arrays[column].len;
        binary[column] = true;
        bytes += arrays[column].len;
    }
    if (bytes > BATCH_MAX_BYTES) {
        return error_set(err, "a batch of %zu bytes is over the limit of 1 GB", bytes);
    }
    struct buf sql = {0};
    buf_add_text(&sql, "CALL trawl_write(");
    row_list_columns(&sql, "$#::%[]", SENT_TYPES);
    buf_add_char(&sql, ')');
    PQsendQueryParams(conn, sql.ptr, ROW_COLUMN_COUNT, NULL, values, lengths, binary, true);
    buf_clear(&sql);
    return pq_finish_query(conn, PQ_SILENCE_MS + (int)bytes / SLOWEST_BYTES_PER_MS, NULL, NULL,
                           err);
}

static bool postgres_transact(void *self, const struct backend_statement *statements, size_t count,
                              struct error *err)
{
    struct postgres *db = self;
    if (!connect_if_need_be(db, err)) {
        return false;
    }
    struct backend_statement *all = mem_new((count + 3) * sizeof *all);
    all[0].sql = "BEGIN " ISOLATION;
    all[1].sql = "SELECT " SETTINGS;
    memcpy(all + 2, statements, count * sizeof *all);
    all[count + 2].sql = "COMMIT";
    bool ok = pq_run_all(db->conn, all, count + 3, READ_SILENCE_MS, err);
    free(all);
    return settle(db, ok);
}

#define ELEMENTS                                                                                   \
    "(SELECT ordinality - 1 AS place, value FROM json_array_elements($1::text::json) WITH "        \
    "ORDINALITY)"

/* Links are numbered in their list's order and locked in their keys' order, as rows are. */
static bool write_links(struct postgres *db, const struct store_links *links, struct error *err)
{
    char *list = mem_printf("[%.*s]", STR_ARG(links->list));
    char *sql = mem_printf(
        "WITH found AS MATERIALIZED (SELECT nextval('trawl_links_seq_seq') AS seq, value ->> 0 AS "
        "url,"
        " sha256(convert_to(value ->> 0, 'UTF8')) AS url_sha256, (value ->> 1)::bigint AS row_key,"
        " value ->> 2 AS reason, (value ->> 3)::bigint AS depth, value ->> 4 AS parent,"
        " value ->> 5 AS job FROM " ELEMENTS " AS given)"
        " INSERT INTO trawl_links SELECT DISTINCT ON (url_sha256, row_key) seq, %" PRId64 ","
        " url_sha256, url, row_key, reason, depth, parent, job FROM found WHERE NOT EXISTS"
        " (SELECT 1 FROM pages WHERE pages.url_sha256 = found.url_sha256"
        " AND pages.row_key = found.row_key)"
        " ORDER BY url_sha256, row_key, " FRONTIER_RANK(
            "found") ", depth, seq"
                     " ON CONFLICT (url_sha256, row_key)" FRONTIER_UPDATE_LINK("%s"),
        backend_crawl(links->crawl), links->is_decided ? "true" : "false");
    bool ok = postgres_transact(
        db, &(struct backend_statement){.sql = sql, .argument = str_of(list)}, 1, err);
    free(sql);
    free(list);
    return ok;
}

static bool write_records(struct postgres *db, const struct record *records, size_t count,
                          struct error *err)
{
    if (!connect_if_need_be(db, err)) {
        return false;
    }
    struct buf arrays[ROW_COLUMN_COUNT] = {0};
    for (size_t column = 0; column < ROW_COLUMN_COUNT; column++) {
        pq_array_begin(&arrays[column], row_column_type(column) == ROW_TYPE_ZSTD, count);
    }
    for (size_t i = 0; i < count; i++) {
        row_encode(&db->row, &records[i]);
        for (size_t column = 0; column < ROW_COLUMN_COUNT; column++) {
            pq_array_add(&arrays[column], db->row.cells[column]);
        }
    }
    bool ok = send_arrays(db->conn, arrays, err);
    for (size_t column = 0; column < ROW_COLUMN_COUNT; column++) {
        buf_clear(&arrays[column]);
    }
    return settle(db, ok);
}

static bool postgres_write(void *self, const struct record *records, size_t count,
                           const struct store_links *links, struct error *err)
{
    return (!links->list.len || write_links(self, links, err)) &&
           (!count || write_records(self, records, count, err));
}

static void postgres_close(void *self)
{
    struct postgres *db = self;
    PQfinish(db->conn);
    row_clear(&db->row);
    free(db->url);
    free(db);
}

static void *postgres_open(const char *location, enum store_mode mode, struct error *err)
{
    struct postgres *db = mem_new(sizeof *db);
    db->url = mem_strdup(location);
    db->mode = mode;
    /* An empty batch shows at once whether this user may write. */
    if (mode == STORE_WRITE ? !write_records(db, NULL, 0, err) : !connect_if_need_be(db, err)) {
        postgres_close(db);
        return NULL;
    }
    return db;
}

static bool postgres_version(void *self, int64_t *version, struct error *err)
{
    struct postgres *db = self;
    return connect_if_need_be(db, err) &&
           settle(db, read_version(db->conn, STORE_READ, version, err));
}

static bool postgres_horizon(void *self, int64_t *seq, struct error *err)
{
    struct postgres *db = self;
    if (!connect_if_need_be(db, err)) {
        return false;
    }
    PQsendQuery(db->conn, HORIZON_QUERY);
    return settle(db, pq_finish_query(db->conn, READ_SILENCE_MS, backend_on_int, seq, err));
}

static bool postgres_select(void *self, const char *sql, struct str argument,
                            backend_on_row *on_row, void *ctx, struct error *err)
{
    return postgres_transact(self, &(struct backend_statement){sql, argument, on_row, ctx}, 1, err);
}

const struct backend POSTGRES_BACKEND = {
    .name = pq_name,
    .dialect = MIGRATE_POSTGRES,
    .open = postgres_open,
    .close = postgres_close,
    .version = postgres_version,
    .write = postgres_write,
    .horizon = postgres_horizon,
    .wanted =
        "(SELECT ordinality - 1 AS place, value ->> 0 AS wanted_url, value ->> 1 AS wanted_key"
        " FROM json_array_elements($1::text::json) WITH ORDINALITY)",
    .has_wanted_url = "url_sha256 = sha256(convert_to(wanted_url, 'UTF8'))",
    .elements = ELEMENTS,
    .url_key = "url_sha256",
    .json_type = "json",
    .is_among = "= ANY (ARRAY(",
    .join_texts = "string_agg",
    .lock_items = "SELECT pg_advisory_xact_lock(" ITEMS_LOCK ")",
    .select = postgres_select,
    .transact = postgres_transact,
};
