#include "renderer/renderer.h"

static const struct usage USAGE = {
    .synopsis = "trawl-renderer [--tabs N] [OPTION...]",
    .summary = "Runs the scripts of the pages that need a browser, in a Chromium with no network.\n"
               "Fetchers make its requests. Each flag is also TRAWL_<FLAG>.",
    .tables = {RENDERER_FLAGS, ENDPOINT_FLAGS},
};

int main(int argc, char **argv)
{
    struct flags flags;
    struct endpoint endpoint = {0};
    struct error err;
    int code;
    if (flags_parse(&flags, &USAGE, argc, argv, &code)) {
        code = endpoint_from_flags(&endpoint, &flags, &err) ? renderer_run(&endpoint, &flags)
                                                            : exit_usage(&err);
    }
    endpoint_clear(&endpoint);
    flags_clear(&flags);
    return code;
}
