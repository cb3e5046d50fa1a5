/* The limits that bound the time and memory which the tree of one page can take. */
#pragma once

enum {
    DOM_MAX_DEPTH = 512,      /* a deeper element follows its parent, with its content kept */
    DOM_MAX_REACH = 256,      /* how many open elements one tag can close */
    DOM_MAX_ATTRIBUTES = 256, /* on one element; the rest are left out */
    DOM_MAX_NODES = 1000000,  /* attributes and stray tags count; the page is cut there */
    DOM_MAX_FORMATTING = 64,  /* unclosed formatting elements; further ones are not reopened */
    DOM_MAX_COPIED_BYTES = 8 * 1024 * 1024, /* in copies of those; then no more are made */
};
