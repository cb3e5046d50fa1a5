/* What a change of settings lets a crawl get that it has passed over so far. Pure. */
#pragma once

#include "common/core/settings/settings.h"

struct loosening {
    bool loosens;    /* links that the store remembers as put off may now be fetched */
    bool widens;     /* so may links that it does not remember, so pages must be read again */
    bool cuts_later; /* bodies that were cut may now fit */
};

struct loosening loosening_find(const struct settings *earlier, const struct settings *later);
