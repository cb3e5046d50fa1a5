/* The keys, or prefixes of keys, that C code names outside scripts. lua/lib/base/keys.lua spells
 * every key, and lua/scripts/fleet/open.lua returns these in this order. */
#pragma once

enum key_name {
    KEY_FETCH,
    KEY_PARSE,
    KEY_UPDATE,
    KEY_AGAIN,
    KEY_WAKE,
    KEY_CAPTURE,
    KEY_JOB,
    KEY_ROBOTS,
    KEY_EVENTS,
    KEY_DUE,
    KEY_LATER,
    KEY_SEEDED,
    KEY_ROUND_PENDING,
    KEY_ROUND_LIST,
    KEY_ROOTS,
    KEY_RELAY_WAKE,
    KEY_FOLDER,
    KEY_STORE_WAKE,
    KEY_RENDER,
    KEY_HURRY,
};
