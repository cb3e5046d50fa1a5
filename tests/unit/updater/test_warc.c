/* The archives are read back with zlib, and every length, digest and index line is checked. */
#include <openssl/sha.h>
#include <sys/wait.h>
#include <zlib.h>

#include "common/core/base/json_text.h"
#include "common/core/http/header.h"
#include "tests/unit/support/scratch.h"
#include "updater/warc/warc.h"
#include "updater/warc/warc_http.h"

#define HELLO_DIGEST "sha1:VL2MMHO4YXUKFWV63YHTWSBM3GXKSQ2N"

enum {
    LARGE_BYTES = 1 << 30,
    RECORD_MAX_BYTES = 1 << 16
};

struct contents {
    size_t files, requests, responses;
    char records[RECORD_MAX_BYTES], index[RECORD_MAX_BYTES]; /* of the last file */
};

static void assert_digest(struct str digest, struct str bytes)
{
    unsigned char sha[SHA_DIGEST_LENGTH];
    SHA1((const unsigned char *)(bytes.ptr ? bytes.ptr : ""), bytes.len, sha);
    assert_true(str_starts(digest, "sha1:") && digest.len == 37);
    for (size_t bit = 0; bit < 8 * sizeof sha; bit++) {
        char c = digest.ptr[5 + bit / 5];
        int value = ascii_is_digit(c) ? c - '2' + 26 : c - 'A';
        assert_int_equal(value >> (4 - bit % 5) & 1, sha[bit / 8] >> (7 - bit % 8) & 1);
    }
}

/* Returns the header block that `rest` starts with, and leaves what follows. */
static struct str take_head(struct str *rest)
{
    const char *end = memmem(rest->ptr, rest->len, "\r\n\r\n", 4);
    assert_non_null(end);
    struct str head = str_head(*rest, (size_t)(end + 4 - rest->ptr));
    *rest = str_skip(*rest, head.len);
    return head;
}

/* Returns the record's type. */
static struct str check_record(struct str record)
{
    struct str head = take_head(&record);
    assert_true(str_starts(head, "WARC/1.1\r\n") && str_ends(record, "\r\n\r\n"));
    record.len -= 4;
    assert_int_equal(json_text_int(header_find(head, "Content-Length")), record.len);
    assert_digest(header_find(head, "WARC-Block-Digest"), record);
    struct str type = header_find(head, "WARC-Type");
    if (!str_is(type, "warcinfo")) {
        struct str http = take_head(&record);
        assert_int_equal(json_text_int(header_find(http, "Content-Length")), record.len);
        assert_digest(header_find(head, "WARC-Payload-Digest"), record);
    }
    return type;
}

/* Appends the gzip member that `rest` starts with to `text`, and returns that part of `text`. */
static struct str take_member(struct str *rest, char *text)
{
    size_t used = strlen(text);
    z_stream stream = {.next_in = (Bytef *)rest->ptr,
                       .avail_in = (uInt)rest->len,
                       .next_out = (Bytef *)text + used,
                       .avail_out = (uInt)(RECORD_MAX_BYTES - 1 - used)};
    assert_int_equal(inflateInit2(&stream, 16 + MAX_WBITS), Z_OK);
    assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
    inflateEnd(&stream);
    text[used + stream.total_out] = '\0';
    *rest = str_skip(*rest, stream.total_in);
    return (struct str){text + used, stream.total_out};
}

static size_t count_sorted_lines(const char *index)
{
    size_t count = 0;
    for (const char *line = index, *next; *line; line = next, count++) {
        next = strchr(line, '\n') + 1;
        assert_true(!*next || strcmp(line, next) < 0);
    }
    return count;
}

static void check_file(const char *path, struct contents *contents)
{
    struct buf file = {0};
    char text[256];
    snprintf(text, sizeof text, "%.*s.cdxj", (int)(strlen(path) - strlen(".warc.gz")), path);
    snprintf(contents->index, sizeof contents->index, "%s", scratch_read(text, &file));
    size_t expected = contents->responses + count_sorted_lines(contents->index);

    scratch_read(path, &file);
    contents->records[0] = '\0';
    for (struct str rest = buf_str(&file); rest.len;) {
        size_t offset = file.len - rest.len;
        struct str type = check_record(take_member(&rest, contents->records));
        assert_int_equal(str_is(type, "warcinfo"), offset == 0);
        contents->requests += str_is(type, "request");
        if (str_is(type, "response")) {
            snprintf(text, sizeof text, "\"length\":\"%zu\",\"offset\":\"%zu\",\"filename\":\"%s\"",
                     file.len - rest.len - offset, offset, basename(path));
            assert_contains(contents->index, text);
            contents->responses++;
        }
    }
    assert_int_equal(contents->responses, expected);
    buf_clear(&file);
}

static void check_folder(struct contents *contents, size_t files, size_t exchanges)
{
    glob_t found = {0};
    *contents = (struct contents){0};
    glob("warc/*.warc.gz", 0, NULL, &found);
    for (; contents->files < found.gl_pathc; contents->files++) {
        check_file(found.gl_pathv[contents->files], contents);
    }
    globfree(&found);
    assert_int_equal(contents->files, files);
    assert_int_equal(scratch_count("warc/*"), 2 * files);
    assert_int_equal(contents->requests, exchanges);
    assert_int_equal(contents->responses, exchanges);
}

static void assert_archived(size_t files, size_t exchanges)
{
    struct contents contents;
    check_folder(&contents, files, exchanges);
}

static struct warc_exchange hello(const char *url)
{
    return (struct warc_exchange){
        .url = str_of(url),
        .fetched_at = STR("2027-01-02T03:00:01.250Z"),
        .request_head = STR("GET / HTTP/1.1\r\nHost: a.test\r\n\r\n"),
        .response_head = STR("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n"
                             "Content-Type: text/plain; charset=utf-8\r\n\r\n"),
        .body = STR("hello"),
    };
}

static struct warc *open_warc(int64_t rotate_bytes)
{
    struct error err;
    struct warc *warc = warc_open("warc", rotate_bytes, &err);
    assert_ok(warc, err);
    return warc;
}

static bool write_hellos(struct warc *warc, size_t count)
{
    struct warc_exchange *batch = mem_new(count * sizeof *batch);
    struct error err;
    for (size_t i = 0; i < count; i++) {
        batch[i] = hello(i % 2 ? "http://a.test/" : "http://b.test/");
    }
    bool ok = warc_write(warc, batch, count, &err);
    free(batch);
    return ok;
}

TEST(heads_are_made_true_of_the_body_that_follows)
{
    static const char *const CASES[][3] = {
        {"HTTP/1.0 200 OK\r\ncontent-length:  2\r\nContent-Encoding: br\r\n\r\n", "hi",
         "HTTP/1.0 200 OK\r\ncontent-length:  2\r\nContent-Encoding: br\r\n\r\nhi"},
        {"HTTP/1.1 200 All well\nTransfer-Encoding: chunked\n\n", "hi",
         "HTTP/1.1 200 All well\r\nX-Crawler-Transfer-Encoding: chunked\r\n"
         "Content-Length: 2\r\n\r\nhi"},
        {"HTTP/2 200\r\ncontent-length: 99\r\n\r\n", "hi",
         "HTTP/1.1 200 \r\nX-Crawler-content-length: 99\r\nContent-Length: 2\r\n\r\nhi"},
        {"HTTP/2 204 \r\nset-cookie: s=secret; Path=/\r\n more: secret\r\nA: b\r\n c\r\n"
         "Set-Cookie: secret; a=b\r\n\r\n",
         "",
         "HTTP/1.1 204 \r\nset-cookie: s=\r\nA: b\r\n c\r\nSet-Cookie: =\r\n"
         "Content-Length: 0\r\n\r\n"},
        {"GET /a HTTP/2\r\nHost: a\r\n\r\n", "", "GET /a HTTP/1.1\r\nHost: a\r\n\r\n"},
        {"POST / HTTP/1.1\r\n\r\n", "a=1", "POST / HTTP/1.1\r\nContent-Length: 3\r\n\r\na=1"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct buf out = {0};
        warc_http_add_head(&out, str_of(CASES[i][0]), strlen(CASES[i][1]));
        buf_add_text(&out, CASES[i][1]);
        assert_string_equal(buf_text(&out), CASES[i][2]);
        buf_clear(&out);
    }
}

TEST(exchanges_become_records_and_index_lines)
{
    struct warc_exchange batch[] = {hello("https://u:secret@www.b.test:8443/A?z=1&b=2"),
                                    hello("http://a.test/"), hello("http://unanswered.test/")};
    batch[0].address = STR("192.0.2.1");
    batch[0].request_head = STR("POST /A?z=1&b=2 HTTP/2\r\n\r\n");
    batch[0].had_request_body = true;
    batch[0].response_head = STR("HTTP/2 404\r\ncontent-length: 100\r\n\r\n");
    batch[0].truncated = true;
    batch[2].response_head = STR_NONE;
    struct error err;
    struct warc *warc = open_warc(LARGE_BYTES);
    assert_ok(warc_write(warc, batch, COUNT_OF(batch), &err), err);
    warc_close(warc);

    struct contents contents;
    check_folder(&contents, 1, 2);
    assert_contains(contents.records, "WARC-Date: 2027-01-02T03:00:01.250Z\r\n"
                                      "WARC-Target-URI: https://www.b.test:8443/A?z=1&b=2\r\n"
                                      "WARC-IP-Address: 192.0.2.1\r\nWARC-Protocol: h2\r\n"
                                      "WARC-Payload-Digest: " HELLO_DIGEST "\r\n");
    assert_contains(contents.records, "WARC-Truncated: length\r\n");
    assert_contains(contents.records, "WARC-Truncated: unspecified\r\n");
    assert_contains(contents.index, "test,a)/ 20270102030001 {\"url\":\"http://a.test/\","
                                    "\"mime\":\"text/plain\",\"status\":\"200\","
                                    "\"digest\":\"" HELLO_DIGEST "\"");
    assert_contains(contents.index, "\ntest,b:8443)/a?b=2&z=1 20270102030001 ");
    assert_contains(contents.index, "\"status\":\"404\",\"method\":\"POST\"");
    assert_false(strstr(contents.records, "secret") || strstr(contents.index, "secret"));
}

TEST(a_file_is_closed_at_its_size_even_inside_a_batch)
{
    warc_close(open_warc(1));
    assert_archived(0, 0);

    /* The warcinfo and two exchanges come to about 1,700 bytes, and a third adds 700. */
    struct warc *warc = open_warc(1950);
    assert_true(write_hellos(warc, 7) && write_hellos(warc, 2));
    assert_archived(3, 9);
    warc_close(warc);
}

TEST(a_batch_that_does_not_fit_on_the_disk_leaves_no_trace)
{
    struct warc *warc = open_warc(LARGE_BYTES);
    scratch_limit_files(100);
    bool first = write_hellos(warc, 1);
    scratch_limit_files(3000);
    bool second = write_hellos(warc, 2);
    bool third = write_hellos(warc, 5);
    scratch_limit_files(0);
    assert_true(!first && second && !third && write_hellos(warc, 5));
    warc_close(warc);
    assert_archived(1, 7);
}

TEST(a_failed_batch_is_rolled_back_in_every_file_that_it_filled)
{
    char noise[4000];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof noise; i++) {
        noise[i] = (char)seeded_below(&seed, 256);
    }
    struct warc_exchange batch[] = {hello("http://a.test/1"), hello("http://a.test/2"),
                                    hello("http://a.test/3")};
    batch[2].body = (struct str){noise, sizeof noise};
    struct error err;
    struct warc *warc = open_warc(1300);
    assert_true(write_hellos(warc, 1));
    scratch_limit_files(3000);
    bool written = warc_write(warc, batch, COUNT_OF(batch), &err);
    scratch_limit_files(0);
    assert_false(written);
    assert_contains(err.text, "File too large");
    warc_close(warc);
    assert_archived(1, 1);
}

TEST(a_living_writer_is_left_alone)
{
    struct warc *first = open_warc(LARGE_BYTES);
    assert_true(write_hellos(first, 2));
    struct warc *second = open_warc(LARGE_BYTES);
    assert_true(write_hellos(second, 3) && write_hellos(first, 1));
    assert_int_equal(scratch_count("warc/*.open"), 2);
    warc_close(first);
    warc_close(second);
    assert_archived(2, 6);
}

static void append_to(const char *pattern, struct str bytes)
{
    glob_t found = {0};
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    FILE *file = fopen(found.gl_pathv[0], "ab");
    assert_int_equal(fwrite(bytes.ptr, 1, bytes.len, file), bytes.len);
    fclose(file);
    globfree(&found);
}

TEST(a_dead_writers_torn_files_are_repaired)
{
    pid_t child = fork();
    if (child == 0) {
        write_hellos(open_warc(LARGE_BYTES), 4);
        raise(SIGKILL);
    }
    waitpid(child, NULL, 0);
    append_to("warc/*.warc.gz", STR("\x1f\x8b\x08 half a record"));
    append_to("warc/*.open", STR("a)/ 1 {\"length\":\"9\",\"offset\":\"99999\"}\n\0\0a)/ 2 {\"u"));
    scratch_write("warc/trawl-died-at-once.cdxj.open", STR(""));
    warc_close(open_warc(LARGE_BYTES));
    assert_archived(1, 4);
}

TEST(a_file_in_the_folders_place_is_an_error)
{
    struct error err;
    scratch_write("warc", STR(""));
    assert_null(warc_open("warc", LARGE_BYTES, &err));
    assert_contains(err.text, "folder warc: Not a directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(heads_are_made_true_of_the_body_that_follows),
        SCRATCH_TEST(exchanges_become_records_and_index_lines),
        SCRATCH_TEST(a_file_is_closed_at_its_size_even_inside_a_batch),
        SCRATCH_TEST(a_batch_that_does_not_fit_on_the_disk_leaves_no_trace),
        SCRATCH_TEST(a_failed_batch_is_rolled_back_in_every_file_that_it_filled),
        SCRATCH_TEST(a_living_writer_is_left_alone),
        SCRATCH_TEST(a_dead_writers_torn_files_are_repaired),
        SCRATCH_TEST(a_file_in_the_folders_place_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
