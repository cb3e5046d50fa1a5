#include "tests/unit/support/unit.h"

#include <arpa/inet.h>

#include "common/core/base/mem.h"
#include "common/core/url/ip_guard.h"

/* `nets` is comma-separated, or NULL. */
static bool is_allowed(const char *text, const char *nets)
{
    struct ip_net allowed[4];
    struct error err;
    size_t count = 0;
    for (struct str rest = str_of(nets); rest.ptr; count++) {
        assert_true(ip_guard_parse_net(&allowed[count], str_cut(&rest, ','), &err));
    }
    struct sockaddr_in four = {.sin_family = AF_INET};
    struct sockaddr_in6 six = {.sin6_family = AF_INET6};
    if (inet_pton(AF_INET, text, &four.sin_addr) == 1) {
        return ip_guard_allows((struct sockaddr *)&four, allowed, count);
    }
    assert_int_equal(inet_pton(AF_INET6, text, &six.sin6_addr), 1);
    return ip_guard_allows((struct sockaddr *)&six, allowed, count);
}

static void expect_all(const char *addresses, bool allowed)
{
    for (struct str rest = str_of(addresses); rest.ptr;) {
        char *address = str_dup(str_cut(&rest, ' '));
        if (is_allowed(address, NULL) != allowed) {
            fail_msg("%s should be %s", address, allowed ? "allowed" : "refused");
        }
        free(address);
    }
}

TEST(both_ends_of_each_special_range_are_refused)
{
    expect_all("0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 "
               "127.0.0.0 127.255.255.255 169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 "
               "192.0.0.0 192.0.0.255 192.0.2.0 192.0.2.255 192.88.99.0 192.88.99.255 "
               "192.168.0.0 192.168.255.255 198.18.0.0 198.19.255.255 198.51.100.0 "
               "198.51.100.255 203.0.113.0 203.0.113.255 224.0.0.0 239.255.255.255 240.0.0.0 "
               "255.255.255.255",
               false);
    expect_all(":: ::1 100::1 fc00:: fdff::1 fe80::1 febf::1 fec0::1 ff02::1 2001:: 2001:1ff::1 "
               "2001:db8::1 3fff:: 3fff:fff::1 1fff::1 4000:: 64:ff9b:1::1 ::11.0.0.0",
               false);
}

TEST(the_public_neighbours_of_each_range_are_allowed)
{
    expect_all("1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 "
               "128.0.0.0 169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.0 "
               "192.0.3.0 192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 223.255.255.255 "
               "2000:: 2001:200:: 2001:db7::1 2001:db9:: 2003:: 3fff:1000::",
               true);
}

TEST(ipv4_inside_ipv6_is_judged_as_ipv4)
{
    expect_all("::ffff:127.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1:: 2002:c0a8:101::1",
               false);
    expect_all("::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::", true);
    assert_true(is_allowed("::ffff:10.0.0.1", "10.0.0.0/8"));
    assert_true(is_allowed("64:ff9b::10.0.0.1", "10.0.0.0/8"));
    assert_true(is_allowed("2002:a00:1::", "10.0.0.1"));
    assert_true(is_allowed("64:ff9b::10.0.0.1", "64:ff9b::a00:1"));
    assert_true(is_allowed("10.0.0.1", "::ffff:10.0.0.0/104"));
}

TEST(a_net_opens_only_what_it_covers)
{
    assert_true(is_allowed("127.0.0.1", "127.0.0.1"));
    assert_false(is_allowed("127.0.0.2", "127.0.0.1"));
    assert_true(is_allowed("10.0.1.255", " 10.0.0.7/23 "));
    assert_false(is_allowed("10.0.2.0", "10.0.0.7/23"));
    assert_true(is_allowed("::1", "10.0.0.0/8,[::1]"));
    assert_true(is_allowed("fd12::1", "fd00::/8"));
    assert_false(is_allowed("fc12::1", "fd00::/8"));
}

TEST(a_net_of_one_family_does_not_open_the_other)
{
    assert_true(is_allowed("10.0.0.1", "0.0.0.0/0"));
    assert_false(is_allowed("::1", "0.0.0.0/0"));
    assert_true(is_allowed("::1", "::/0"));
    assert_false(is_allowed("10.0.0.1", "::/0"));
    assert_false(is_allowed("64:ff9b::10.0.0.1", "::/0"));
}

TEST(other_families_are_refused)
{
    struct ip_net everything = {0};
    assert_false(ip_guard_allows(&(struct sockaddr){.sa_family = AF_UNIX}, &everything, 1));
}

TEST(a_malformed_net_is_named_with_its_fault)
{
    static const char *const CASES[][2] = {
        {"", "write it like"},         {"localhost", "\"localhost\" is not"},
        {"10.0.0/8", "write it like"}, {"010.0.0.1", "write it like"},
        {"[", "write it like"},        {"10.0.0.0/33", "from 0 to 32"},
        {"10.0.0.0/", "from 0 to 32"}, {"10.0.0.0/-0", "from 0 to 32"},
        {"::/129", "from 0 to 128"},   {"\x1B[0m", "\\x1b[0m"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct ip_net net;
        struct error err;
        assert_false(ip_guard_parse_net(&net, str_of(CASES[i][0]), &err));
        assert_contains(err.text, CASES[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_ends_of_each_special_range_are_refused),
        cmocka_unit_test(the_public_neighbours_of_each_range_are_allowed),
        cmocka_unit_test(ipv4_inside_ipv6_is_judged_as_ipv4),
        cmocka_unit_test(a_net_opens_only_what_it_covers),
        cmocka_unit_test(a_net_of_one_family_does_not_open_the_other),
        cmocka_unit_test(other_families_are_refused),
        cmocka_unit_test(a_malformed_net_is_named_with_its_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
