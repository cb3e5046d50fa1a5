#include "common/io/usage.h"

const struct flag FLAGS_OF_LOG[] = {
    {"verbose", 'v', NULL, "log a line for each page", true},
    {"log-format", 0, "text|json", "how to write the log (text)", true},
    {0},
};
