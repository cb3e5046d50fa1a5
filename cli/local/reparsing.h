/* Takes every stored row that has kept its body through the parser again. */
#pragma once

#include "common/core/settings/settings.h"
#include "common/store/store.h"

struct reparsing_counts {
    int64_t pages, mended, failed;
};

bool reparsing_run(struct store *store, struct settings *settings, struct reparsing_counts *counts,
                   struct error *err);
