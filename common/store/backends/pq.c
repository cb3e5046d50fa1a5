#include "common/store/backends/pq.h"

#include <arpa/inet.h>
#include <poll.h>

#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/store/row.h"

enum {
    BYTEA_OID = 17,
    TEXT_OID = 25
};

static const struct {
    const char *sqlstate;
    const char *cure;
} CURES[] = {
    {"25006", "name the primary server"},
    {"42501", "grant this user that right"},
    {"42P07", "it is not Trawl's, so name another database or schema"},
    {"53100", "free some space"},
    {"55P03", "another program holds a lock on the table"},
};

static const char *option_of(const PQconninfoOption *options, const char *keyword)
{
    while (options->keyword && strcmp(options->keyword, keyword) != 0) {
        options++;
    }
    return options->val ? options->val : "";
}

/* Otherwise libpq would take a piece of the password for the host or database, and show it. */
static bool password_is_delimited(const char *url)
{
    const char *authority = strstr(url, "://") + 3;
    const char *last_at = strrchr(authority, '@');
    return !last_at || last_at == strpbrk(authority, "@/?");
}

/* A wrong or missing separator puts the password into another option, which messages show. */
static bool password_is_astray(const PQconninfoOption *options)
{
    const char *port = option_of(options, "port");
    bool astray = port[strspn(port, "0123456789,")] != '\0';
    for (; !astray && options->keyword; options++) {
        astray =
            !strstr(options->keyword, "password") && text_find_password(str_of(options->val)).ptr;
    }
    return astray;
}

char *pq_name(const char *url, struct error *err)
{
    /* libpq's own complaint quotes the URL. */
    PQconninfoOption *options = password_is_delimited(url) ? PQconninfoParse(url, NULL) : NULL;
    if (!options || password_is_astray(options)) {
        PQconninfoFree(options);
        error_set(err, "malformed URL; write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
                       "with any @ / ? or %% in the password percent-encoded");
        return NULL;
    }
    const char *user = option_of(options, "user");
    const char *host = option_of(options, "host");
    const char *port = option_of(options, "port");
    bool ipv6 = strchr(host, ':');
    char *name =
        mem_printf("postgresql://%s%s%s%s%s%s%s/%s", user, *user ? "@" : "", ipv6 ? "[" : "", host,
                   ipv6 ? "]" : "", *port ? ":" : "", port, option_of(options, "dbname"));
    PQconninfoFree(options);
    return name;
}

static bool fail(const char *message, const char *cure, struct error *err)
{
    struct str lines = str_of(message);
    struct str first = str_cut(&lines, '\n');
    return error_set(err, "%.*s%s%s", STR_ARG(first), *cure ? "; " : "", cure);
}

static bool fail_connection(const PGconn *conn, struct error *err)
{
    return fail(PQerrorMessage(conn), "check that PostgreSQL is running", err);
}

static bool fail_result(const PGresult *result, struct error *err)
{
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    struct str sqlstate = str_of(PQresultErrorField(result, PG_DIAG_SQLSTATE));
    const char *cure = "";
    for (size_t i = 0; i < COUNT_OF(CURES); i++) {
        cure = str_is(sqlstate, CURES[i].sqlstate) ? CURES[i].cure : cure;
    }
    return fail(message ? message : PQresultErrorMessage(result), cure, err);
}

static void on_notice(void *ctx __attribute__((unused)),
                      const char *message __attribute__((unused)))
{
}

PGconn *pq_connect(const char *url, struct error *err)
{
    /* The URL can override what comes before it. */
    const char *keys[] = {"connect_timeout", "fallback_application_name", "dbname",
                          "client_encoding", NULL};
    const char *values[] = {"4", "trawl", url, "UTF8", NULL};
    PGconn *conn = mem_check(PQconnectdbParams(keys, values, true));
    if (PQstatus(conn) != CONNECTION_OK || PQsetnonblocking(conn, true) != 0) {
        fail(PQerrorMessage(conn), "check the URL, and that PostgreSQL is running", err);
        PQfinish(conn);
        return NULL;
    }
    PQsetNoticeProcessor(conn, on_notice, NULL);
    return conn;
}

bool pq_is_ready(PGconn *conn)
{
    /* A server speaks unasked only to say goodbye. */
    struct pollfd socket = {.fd = PQsocket(conn), .events = POLLIN};
    return PQtransactionStatus(conn) == PQTRANS_IDLE && poll(&socket, 1, 0) == 0;
}

/* Sends and receives until PQgetResult() will not block. */
static bool await_result(PGconn *conn, int silence_ms, struct error *err)
{
    while (PQisBusy(conn)) {
        int unsent = PQflush(conn);
        /* Flushing reads too, and may have got the answer. */
        if (unsent == 0 && !PQisBusy(conn)) {
            break;
        }
        struct pollfd socket = {.fd = PQsocket(conn), .events = unsent ? POLLIN | POLLOUT : POLLIN};
        int wait_ms = unsent ? PQ_SILENCE_MS : silence_ms;
        if (unsent >= 0 && poll(&socket, 1, wait_ms) == 0) {
            return error_set(err, "the server was silent for %d s; check it and the network",
                             wait_ms / 1000);
        }
        if (unsent < 0 || !PQconsumeInput(conn)) {
            return fail_connection(conn, err);
        }
    }
    return true;
}

static bool give_rows(const PGresult *result, backend_on_row *on_row, void *ctx)
{
    bool wanted = true;
    for (int row = 0; wanted && row < PQntuples(result); row++) {
        struct str cells[1 + ROW_COLUMN_COUNT] = {0};
        for (int i = 0; i < PQnfields(result); i++) {
            cells[i].ptr = PQgetisnull(result, row, i) ? NULL : PQgetvalue(result, row, i);
            cells[i].len = (size_t)PQgetlength(result, row, i);
        }
        wanted = on_row(ctx, cells);
    }
    return wanted;
}

bool pq_finish_query(PGconn *conn, int silence_ms, backend_on_row *on_row, void *ctx,
                     struct error *err)
{
    if (PQtransactionStatus(conn) != PQTRANS_ACTIVE) {
        return fail_connection(conn, err);
    }
    PQsetSingleRowMode(conn);
    bool ok = true;
    struct error later;
    while (await_result(conn, silence_ms, ok ? err : &later)) {
        PGresult *result = PQgetResult(conn);
        if (!result) {
            return ok;
        }
        if (PQresultStatus(result) == PGRES_FATAL_ERROR) {
            ok = fail_result(result, ok ? err : &later);
        } else if (on_row && !give_rows(result, on_row, ctx)) {
            on_row = NULL;
        }
        PQclear(result);
    }
    return false;
}

bool pq_run(PGconn *conn, const char *sql, backend_on_row *on_row, void *ctx, struct error *err)
{
    PQsendQuery(conn, sql);
    return pq_finish_query(conn, PQ_SILENCE_MS, on_row, ctx, err);
}

static bool send_all(PGconn *conn, const struct backend_statement *statements, size_t count)
{
    bool ok = PQenterPipelineMode(conn);
    for (size_t i = 0; ok && i < count; i++) {
        struct str argument = statements[i].argument;
        int length = (int)argument.len;
        int binary = true;
        ok = PQsendQueryParams(conn, statements[i].sql, argument.ptr ? 1 : 0, NULL, &argument.ptr,
                               &length, &binary, binary);
    }
    return ok && PQpipelineSync(conn);
}

bool pq_run_all(PGconn *conn, const struct backend_statement *statements, size_t count,
                int silence_ms, struct error *err)
{
    bool ok = send_all(conn, statements, count) || fail_connection(conn, err);
    for (size_t i = 0; ok && i < count; i++) {
        ok = pq_finish_query(conn, silence_ms, statements[i].on_row, statements[i].ctx, err);
    }
    if (!ok || !await_result(conn, silence_ms, err)) {
        return false;
    }
    /* The last result only marks the pipeline's end. */
    PQclear(PQgetResult(conn));
    return PQexitPipelineMode(conn) || fail_connection(conn, err);
}

static void add_word(struct buf *array, uint32_t value)
{
    uint32_t word = htonl(value);
    buf_add(array, (struct str){(const char *)&word, sizeof word});
}

void pq_array_begin(struct buf *array, bool is_bytea, size_t count)
{
    add_word(array, 1); /* dimensions */
    add_word(array, 1); /* may hold NULLs */
    add_word(array, is_bytea ? BYTEA_OID : TEXT_OID);
    add_word(array, (uint32_t)count);
    add_word(array, 1); /* the first index */
}

void pq_array_add(struct buf *array, struct str element)
{
    add_word(array, element.ptr ? (uint32_t)element.len : UINT32_MAX);
    buf_add(array, element);
}
