/* The seccomp filter of a program that may only read files, compute, and write to the descriptors
 * that it was given. Unlike a namespace it needs no privilege, so it works in a container and
 * under systemd's RestrictNamespaces. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

/* Compiles the filter for prctl(PR_SET_SECCOMP). The caller frees program->filter. On failure it
 * sets errno. */
bool syscall_filter_compile(struct sock_fprog *program);
