/* The store against wrong locations, locks, lost connections and other updaters. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "tests/unit/support/store_fixture.h"

#define A "http://a.test/"

enum {
    WRITERS = 4,
    ROUNDS = 10,
    SHARED_KEYS = 40,
    BATCH = SHARED_KEYS + 1
};

static void assert_refused(const char *location, enum store_mode mode, const char *message)
{
    struct error err;
    assert_null(store_open(location, mode, &err));
    assert_contains(err.text, message);
    assert_null(strstr(err.text, "secret"));
    assert_null(strchr(err.text, '\n'));
}

STORE_TEST(reading_never_creates_or_writes)
{
    assert_refused(f->location, STORE_READ, f->postgres ? "nothing has been stored" : "No such");
    assert_int_equal(access("pages.db", F_OK), -1);

    fixture_put(f, A, "{}");
    struct store *reader = store_open(f->location, STORE_READ, &f->err);
    assert_ok(reader, f->err);
    assert_false(store_write(reader, &f->record, 1, &f->err));
    assert_contains(f->err.text, "only for reading");
    store_close(reader);
}

STORE_TEST(a_newer_schema_is_refused)
{
    fixture_store(f);
    fixture_sql(f, f->postgres ? "UPDATE trawl_schema SET version = 9" : "PRAGMA user_version = 9");
    assert_refused(f->location, STORE_READ, "has schema 9");
    assert_refused(f->location, STORE_WRITE, "upgrade Trawl");
}

STORE_TEST(a_foreign_table_is_refused_and_left_alone)
{
    fixture_sql(f, "CREATE TABLE pages (url text); INSERT INTO pages VALUES ('mine')");
    assert_refused(f->location, STORE_WRITE, "name another");
    assert_string_equal(fixture_sql(f, "SELECT * FROM pages"), "mine ");
    if (!f->postgres) {
        assert_string_equal(fixture_sql(f, "PRAGMA journal_mode"), "delete ");
    }
}

STORE_TEST(a_wrong_location_names_its_cause_and_no_password)
{
    scratch_write("notes.txt", STR("These are somebody's notes, and no database."));
    assert_refused("notes.txt", STORE_WRITE, "open notes.txt: file is not a database; name");
    assert_contains(scratch_read("notes.txt", &f->text), "somebody's notes");
    assert_refused("no/such/pages.db", STORE_WRITE, "its folder exists");
    assert_refused(".", STORE_WRITE, "check the path");
    assert_refused("", STORE_WRITE, "name a file");
    assert_refused("mysql://u:secret@h/d", STORE_WRITE, "postgresql://");
    assert_refused("postgres://u:a@secret@/d", STORE_WRITE, "percent-encoded");
    assert_refused("postgres://u:a/secret@/d", STORE_WRITE, "percent-encoded");
    assert_refused("postgres://u:secret%zz@/d", STORE_WRITE, "percent-encoded");
    /* The host is the test's own folder, where no server has a socket. */
    char *folder = getcwd(NULL, 0);
    char *url = mem_printf("postgres://u:secret@/d?password=secret&host=%s", folder);
    assert_refused(url, STORE_READ, "that PostgreSQL is running");
    free(url);
    free(folder);
}

STORE_TEST(a_connection_string_is_neither_shown_nor_made_a_file)
{
    static const char *const LOCATIONS[] = {
        "host=h password=secret",
        "password = 'secret' dbname=d",
        "host=h dbname=d",
        "dbname=d",
        "Data Source=h;Pwd=secret",
        "PGPASSWORD=secret",
        "{\"password\": \"secret\"}",
        "u:secret@h",
        "postgresql:u:secret@h",
        "postgres:/u:secret@h/d",
        "//u:secret@h/d",
        "h:5432:d:u:secret",
        "h?password=secret",
        "jdbc:postgresql://h/d?password=secret",
        "postgresql://u:secret/d",
        "postgresql://u:secret%40h/d",
        "postgresql:///d&password=secret",
        "postgresql:///d password=secret",
        "postgresql://h;password=secret",
        "postgresql:///d?password=a&secret",
        "postgresql:///d?sslmode=disable;password=secret",
    };
    for (size_t i = 0; i < COUNT_OF(LOCATIONS); i++) {
        assert_refused(LOCATIONS[i], STORE_WRITE, "postgresql://USER:PASSWORD@HOST");
        assert_int_equal(access(LOCATIONS[i], F_OK), -1);
    }
    static const char *const FILES[] = {"day=3.db", "host=a.test.db", "03:00:00.db", "./a:b@c"};
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        store_close(store_open(FILES[i], STORE_WRITE, &f->err));
        assert_int_equal(access(FILES[i], F_OK), 0);
    }
}

STORE_TEST(a_name_that_is_special_to_sqlite_is_a_file)
{
    f->store = store_open(":memory:", STORE_WRITE, &f->err);
    assert_int_equal(access(":memory:", F_OK), 0);
}

STORE_TEST(a_moved_file_is_not_written_to)
{
    fixture_put(f, A, "{}");
    assert_int_equal(rename("pages.db", "moved.db"), 0);
    assert_false(store_write(f->store, &f->record, 1, &f->err));
    assert_contains(f->err.text, "moved or deleted");
    assert_int_equal(rename("moved.db", "pages.db"), 0);
    fixture_write(f);
}

STORE_TEST(a_write_gives_up_on_a_lock_and_succeeds_later)
{
    bool found;
    fixture_put(f, A, "{}");
    fixture_sql(f, "BEGIN; UPDATE pages SET title = 'locked'");
    assert_false(store_write(f->store, &f->record, 1, &f->err));
    assert_contains(f->err.text, "another program");
    assert_ok(store_find(f->store, STR(A), &f->record, &found, &f->err), f->err);
    assert_true(found);
    fixture_sql(f, "ROLLBACK");
    fixture_write(f);
}

struct writer {
    const char *location;
    int number;
    atomic_int *running;
    struct record batch[BATCH];
    struct error err;
};

/* The shared pages, in an order and with links that differ between writers, and one new page. */
static void fill_batch(struct writer *writer, int round)
{
    for (int i = 0; i < BATCH; i++) {
        int shared = (writer->number % 2 ? i : SHARED_KEYS - i) % SHARED_KEYS;
        int own = SHARED_KEYS + round * WRITERS + writer->number;
        char *url = mem_printf(A "%d", i < SHARED_KEYS ? shared : own);
        char *json =
            mem_printf("{'fetched_at':'%06d','depth':%d,'links':['" A "%d']}", own, own, own);
        fixture_page(&writer->batch[i], url, json);
        free(json);
        free(url);
    }
}

static void free_batch(struct writer *writer)
{
    for (int i = 0; i < BATCH; i++) {
        record_clear(&writer->batch[i]);
    }
}

STORE_TEST(a_batch_that_fails_halfway_commits_nothing)
{
    struct writer writer = {0};
    fill_batch(&writer, 0);
    fixture_store(f);
    fixture_sql(f, "CREATE UNIQUE INDEX obstacle ON pages (depth)");
    assert_false(store_write(f->store, writer.batch, BATCH, &f->err));
    assert_string_equal(fixture_sql(f, "SELECT url FROM pages UNION SELECT url FROM links"), "");
    fixture_sql(f, "DROP INDEX obstacle");
    assert_ok(store_write(f->store, writer.batch, BATCH, &f->err), f->err);
    free_batch(&writer);
}

STORE_TEST(a_full_disk_is_an_error_until_there_is_room)
{
    fixture_store(f);
    fixture_page(&f->record, A, "{}");
    scratch_limit_files(1);
    bool written = store_write(f->store, &f->record, 1, &f->err);
    scratch_limit_files(0);
    assert_false(written);
    assert_contains(f->err.text, "space");
    assert_string_equal(fixture_sql(f, "SELECT url FROM pages"), "");
    fixture_write(f);
}

/* On a crowded machine a lock can outlast the wait. Any other error, a deadlock too, stands. */
static bool is_lock_wait(const struct error *err)
{
    return strstr(err->text, "another program ") != NULL;
}

static void *run_writer(void *ctx)
{
    struct writer *writer = ctx;
    struct store *store;
    do {
        store = store_open(writer->location, STORE_WRITE, &writer->err);
    } while (!store && is_lock_wait(&writer->err));
    bool ok = store;
    for (int round = 0; ok && round < ROUNDS; round++) {
        fill_batch(writer, round);
        do {
            ok = store_write(store, writer->batch, BATCH, &writer->err);
        } while (!ok && is_lock_wait(&writer->err));
    }
    free_batch(writer);
    store_close(store);
    --*writer->running;
    return ok ? writer : NULL;
}

struct follower {
    struct store_filter filter;
    int count;
};

static bool on_followed(void *ctx, const struct record *record, int64_t cursor)
{
    struct follower *follower = ctx;
    follower->filter.after = cursor;
    follower->count += record->row == 0;
    return true;
}

STORE_TEST(updaters_create_and_write_at_once_while_a_reader_follows)
{
    atomic_int running = WRITERS;
    struct writer *writers = mem_new(WRITERS * sizeof *writers);
    pthread_t threads[WRITERS];
    for (int i = 0; i < WRITERS; i++) {
        writers[i] = (struct writer){.location = f->location, .number = i, .running = &running};
        pthread_create(&threads[i], NULL, run_writer, &writers[i]);
    }
    struct follower follower = {0};
    bool read = true;
    for (bool last = false; read && !last;) {
        last = running == 0;
        f->store = f->store ? f->store : store_open(f->location, STORE_READ, &f->err);
        read = !f->store || store_read(f->store, &follower.filter, on_followed, &follower, &f->err);
    }
    for (int i = 0; i < WRITERS; i++) {
        void *ok;
        pthread_join(threads[i], &ok);
        assert_ok(ok, writers[i].err);
    }
    free(writers);
    assert_ok(read, f->err);
    assert_int_equal(follower.count, SHARED_KEYS + WRITERS * ROUNDS);
    assert_string_equal(fixture_sql(f, "SELECT count(*) FROM pages WHERE depth = 79"), "41 ");
    assert_string_equal(fixture_sql(f, "SELECT count(*) FROM links"), "80 ");
    assert_string_equal(fixture_sql(f, "SELECT count(*) FROM links JOIN pages ON page = seq"
                                       " AND link = '" A "' || depth"),
                        "80 ");
}

STORE_TEST(a_frozen_updater_holds_no_lock)
{
    struct writer writer = {0};
    int progress[2];
    fixture_store(f);
    fill_batch(&writer, 0);
    assert_int_equal(pipe(progress), 0);
    pid_t child = fork();
    if (child == 0) {
        struct store *own = store_open(f->location, STORE_WRITE, &f->err);
        close(progress[0]);
        while (own && write(progress[1], "", 1) == 1) {
            store_write(own, writer.batch, BATCH, &f->err);
        }
        _exit(1);
    }
    close(progress[1]);
    bool ok = true;
    for (useconds_t i = 0; ok && i < 20; i++) {
        char byte;
        ok = read(progress[0], &byte, 1) == 1;
        usleep(i * 200); /* to freeze it at another point each time */
        kill(child, SIGSTOP);
        ok = ok && store_write(f->store, writer.batch, BATCH, &f->err);
        kill(child, SIGCONT);
    }
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    close(progress[0]);
    free_batch(&writer);
    assert_ok(ok, f->err);
}

STORE_TEST(a_lost_connection_is_made_again)
{
    fixture_put(f, A "1", "{}");
    assert_contains(fixture_sql(f, "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity"
                                   " WHERE application_name = 'trawl'"
                                   " AND datname = current_database()"),
                    "t");
    fixture_put(f, A "2", "{}");
    assert_string_equal(fixture_sql(f, "SELECT count(*) FROM pages"), "2 ");
}

STORE_TEST(a_silent_server_is_given_up_on)
{
    fixture_store(f);
    fixture_sql(f, "SELECT pg_advisory_lock(1);"
                   "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0"
                   " AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';"
                   "CREATE TRIGGER stall BEFORE INSERT ON pages EXECUTE FUNCTION stall()");
    fixture_page(&f->record, A, "{}");
    assert_false(store_write(f->store, &f->record, 1, &f->err));
    assert_contains(f->err.text, "the server was silent");
    fixture_sql(f, "SELECT pg_advisory_unlock(1)");
    fixture_write(f);
    assert_string_equal(fixture_sql(f, "SELECT url FROM pages"), A " ");
}

#define SHARED_TESTS(ON)                                                                           \
    ON(reading_never_creates_or_writes), ON(a_newer_schema_is_refused),                            \
        ON(a_foreign_table_is_refused_and_left_alone),                                             \
        ON(a_write_gives_up_on_a_lock_and_succeeds_later),                                         \
        ON(a_batch_that_fails_halfway_commits_nothing),                                            \
        ON(updaters_create_and_write_at_once_while_a_reader_follows)

int main(void)
{
    const struct CMUnitTest sqlite[] = {
        SHARED_TESTS(ON_SQLITE),
        ON_SQLITE(a_wrong_location_names_its_cause_and_no_password),
        ON_SQLITE(a_connection_string_is_neither_shown_nor_made_a_file),
        ON_SQLITE(a_name_that_is_special_to_sqlite_is_a_file),
        ON_SQLITE(a_moved_file_is_not_written_to),
        ON_SQLITE(a_full_disk_is_an_error_until_there_is_room),
    };
    const struct CMUnitTest postgres[] = {
        SHARED_TESTS(ON_POSTGRES),
        ON_POSTGRES(a_frozen_updater_holds_no_lock),
        ON_POSTGRES(a_lost_connection_is_made_again),
        ON_POSTGRES(a_silent_server_is_given_up_on),
    };
    int failed = cmocka_run_group_tests(sqlite, NULL, NULL);
    return failed + (fixture_has_postgres() ? cmocka_run_group_tests(postgres, NULL, NULL) : 0);
}
