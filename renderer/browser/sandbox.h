/* Starts Chromium where it can reach no network: in an empty network namespace, as a user without
 * privileges, and under its own sandbox. There is no way to start it with less. */
#pragma once

#include <uv.h>

#include "common/core/base/error.h"

#define SANDBOX_PROGRAM "chromium-headless-shell"

/* Initialized pipes, for the DevTools protocol and for Chromium's standard error. */
struct sandbox_pipes {
    uv_pipe_t commands, messages, complaints;
};

/* Whether the program is on PATH. The error has the command that installs it. */
bool sandbox_finds_program(struct error *err);

/* The process leads a group of its own, and ends when `commands` is closed. `process` must be
 * closed even on failure. */
bool sandbox_spawn(uv_process_t *process, struct sandbox_pipes *pipes, uv_exit_cb on_exit,
                   struct error *err);

/* Words the error for a browser that has ended before it answered. */
void sandbox_explain(struct error *err, const char *complaint);
