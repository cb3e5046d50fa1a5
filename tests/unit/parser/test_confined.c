#include "parser/pdf/confined.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <unistd.h>

#include "common/core/base/mem.h"
#include "tests/unit/support/unit.h"

static const struct confined_limits ROOMY = {600000, 256 << 20, 1 << 20};

static struct confined_result run_bash(const char *script, const struct confined_limits *limits)
{
    return confined_run((const char *[]){"bash", "--norc", "-c", script, NULL}, STR("given\n"),
                        limits);
}

static void assert_prints(const char *script, const char *expected)
{
    struct confined_result result = run_bash(script, &ROOMY);
    assert_int_equal(result.end, CONFINED_EXITED);
    assert_string_equal(buf_text(&result.output), expected);
    confined_clear(&result);
}

static void assert_is_refused(const char *script)
{
    struct confined_result result = run_bash(script, &ROOMY);
    assert_int_not_equal(result.code, 0);
    assert_non_null(strstr(buf_text(&result.complaints), strerror(EPERM)));
    confined_clear(&result);
}

TEST(a_program_gets_its_input_and_its_outputs_are_kept_apart)
{
    struct confined_result result = run_bash("read -r a; echo $a; echo bad >&2; exit 3", &ROOMY);
    assert_int_equal(result.end, CONFINED_EXITED);
    assert_int_equal(result.code, 3);
    assert_string_equal(buf_text(&result.output), "given\n");
    assert_string_equal(buf_text(&result.complaints), "bad\n");
    confined_clear(&result);
}

TEST(it_can_open_no_socket_write_no_file_and_start_no_process)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int own = socket(AF_INET, SOCK_DGRAM, 0);
    assert_int_equal(bind(own, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(own, (struct sockaddr *)&address, &size), 0);
    char *script = mem_printf("exec 3</dev/udp/127.0.0.1/%d", ntohs(address.sin_port));
    assert_is_refused(script);
    free(script);
    close(own);
    assert_is_refused("exec 3>/dev/null");
    assert_is_refused("/bin/true; /bin/true");
    assert_is_refused("kill -0 $$");
}

TEST(it_has_none_of_its_parents_environment_or_files)
{
    int file = open("/dev/null", O_RDONLY);
    assert_int_equal(dup2(file, 77), 77);
    setenv("TRAWL_SECRET", "x", 1);
    assert_prints("echo \"[$TRAWL_SECRET]\"; [[ -e /proc/self/fd/77 ]] && echo open", "[]\n");
    close(77);
    close(file);
}

TEST(its_memory_is_limited_for_good)
{
    assert_prints("ulimit -v unlimited; ulimit -Hv", "262144\n");
}

TEST(it_is_stopped_at_its_limit_on_time_even_if_it_has_closed_its_outputs)
{
    const char *scripts[] = {"exec /bin/sleep 600", "exec /bin/sleep 600 >&- 2>&-"};
    for (int i = 0; i < 2; i++) {
        struct confined_result result =
            run_bash(scripts[i], &(struct confined_limits){100, ROOMY.memory_bytes, 100});
        assert_int_equal(result.end, CONFINED_TIMED_OUT);
        confined_clear(&result);
    }
}

TEST(it_is_stopped_at_its_limit_on_output)
{
    struct confined_result result = run_bash("while :; do echo 0123456789abcde; done", &ROOMY);
    assert_int_equal(result.end, CONFINED_OVERFLOWED);
    assert_int_equal(result.output.len, ROOMY.output_bytes);
    confined_clear(&result);
}

TEST(a_program_that_is_missing_differs_from_one_that_cannot_start)
{
    assert_int_equal(confined_run((const char *[]){"trawl-none", NULL}, STR(""), &ROOMY).end,
                     CONFINED_NOT_FOUND);
    struct confined_result result = confined_run((const char *[]){".", NULL}, STR(""), &ROOMY);
    assert_int_equal(result.end, CONFINED_NOT_STARTED);
    assert_int_equal(result.code, EACCES);
    confined_clear(&result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_gets_its_input_and_its_outputs_are_kept_apart),
        cmocka_unit_test(it_can_open_no_socket_write_no_file_and_start_no_process),
        cmocka_unit_test(it_has_none_of_its_parents_environment_or_files),
        cmocka_unit_test(its_memory_is_limited_for_good),
        cmocka_unit_test(it_is_stopped_at_its_limit_on_time_even_if_it_has_closed_its_outputs),
        cmocka_unit_test(it_is_stopped_at_its_limit_on_output),
        cmocka_unit_test(a_program_that_is_missing_differs_from_one_that_cannot_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
