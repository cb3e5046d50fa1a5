#include "parser/pdf/syscall_filter.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/core/base/mem.h"
#include "common/core/base/str.h"

#define WRITING_FLAGS (O_ACCMODE | O_CREAT | O_TRUNC)

/* Any other call fails with EPERM. So the program has no socket, starts no process that would
 * escape its limits, and cannot signal or trace another. libseccomp skips the calls that an
 * architecture lacks. */
static const char ALLOWED[] =
    "read readv pread64 write writev lseek _llseek close dup dup2 dup3 getdents64 getcwd "
    "access faccessat faccessat2 readlink readlinkat "
    "stat stat64 lstat lstat64 fstat fstat64 newfstatat fstatat64 statx "
    "brk mmap mmap2 munmap mremap mprotect madvise futex futex_time64 "
    "execve exit exit_group arch_prctl set_tls set_thread_area set_tid_address set_robust_list "
    "rseq rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall "
    "clock_gettime clock_gettime64 gettimeofday time clock_nanosleep clock_nanosleep_time64 "
    "getpid getppid getpgrp getpgid gettid getuid geteuid getgid getegid getrandom getrlimit "
    "ugetrlimit "
    "sched_getaffinity sysinfo uname";

/* These are allowed where the masked bits of one argument have the given value. */
static const struct {
    const char *name;
    unsigned argument;
    scmp_datum_t mask, value;
} RESTRICTED[] = {
    {"open", 1, WRITING_FLAGS, O_RDONLY}, {"openat", 2, WRITING_FLAGS, O_RDONLY},
    {"prlimit64", 2, UINT64_MAX, 0}, /* with no new limit */
    {"fcntl", 1, UINT32_MAX, F_GETFL},    {"fcntl", 1, UINT32_MAX, F_GETFD},
    {"fcntl", 1, UINT32_MAX, F_SETFD},    {"fcntl", 1, UINT32_MAX, F_DUPFD},
};

/* This and export_program() return 0 or a negated errno, as libseccomp does. */
static int add_rules(scmp_filter_ctx rules)
{
    int status = 0;
    for (struct str rest = str_of(ALLOWED); status == 0 && rest.ptr;) {
        char *name = str_dup(str_cut(&rest, ' '));
        status = seccomp_rule_add(rules, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(name), 0);
        free(name);
    }
    for (size_t i = 0; status == 0 && i < COUNT_OF(RESTRICTED); i++) {
        struct scmp_arg_cmp test = {RESTRICTED[i].argument, SCMP_CMP_MASKED_EQ, RESTRICTED[i].mask,
                                    RESTRICTED[i].value};
        status = seccomp_rule_add_array(rules, SCMP_ACT_ALLOW,
                                        seccomp_syscall_resolve_name(RESTRICTED[i].name), 1, &test);
    }
    return status;
}

/* seccomp_load() allocates, which the child of a process with threads must not do. So the parent
 * takes the compiled program, which libseccomp hands out only through a file. */
static int export_program(scmp_filter_ctx rules, struct sock_fprog *program)
{
    int file = memfd_create("filter", MFD_CLOEXEC);
    if (file < 0) {
        return -errno;
    }
    int status = seccomp_export_bpf(rules, file);
    if (status == 0) {
        program->filter = mem_resize(NULL, BPF_MAXINSNS, sizeof *program->filter);
        ssize_t size = pread(file, program->filter, BPF_MAXINSNS * sizeof *program->filter, 0);
        program->len = (unsigned short)((size_t)size / sizeof *program->filter);
        status = size < 0 ? -errno : 0;
    }
    close(file);
    return status;
}

bool syscall_filter_compile(struct sock_fprog *program)
{
    *program = (struct sock_fprog){0};
    scmp_filter_ctx rules = mem_check(seccomp_init(SCMP_ACT_ERRNO(EPERM)));
    int status = add_rules(rules);
    status = status == 0 ? export_program(rules, program) : status;
    seccomp_release(rules);
    errno = -status;
    return status == 0;
}
