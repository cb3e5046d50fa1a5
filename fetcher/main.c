#include "fetcher/fetcher.h"

static const struct usage USAGE = {
    .synopsis = "trawl-fetcher [OPTION...]",
    .summary =
        "Admits what is pushed to the crawl's inbox, and fetches its jobs as politely as its\n"
        "settings say. Run as many as you like. Each flag is also TRAWL_<FLAG>.",
    .tables = {ENDPOINT_FLAGS, NETWORK_FLAGS, FETCHER_FLAGS},
};

int main(int argc, char **argv)
{
    struct flags flags;
    struct endpoint endpoint = {0};
    struct network network = {0};
    struct error err;
    int code;
    if (flags_parse(&flags, &USAGE, argc, argv, &code)) {
        code = endpoint_from_flags(&endpoint, &flags, &err) &&
                       network_from_flags(&network, &flags, &err)
                   ? fetcher_run(&endpoint, &network, flags_get(&flags, "files"))
                   : exit_usage(&err);
    }
    network_clear(&network);
    endpoint_clear(&endpoint);
    flags_clear(&flags);
    return code;
}
