#include "common/io/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/core/base/json_text.h"
#include "common/core/base/text.h"
#include "common/core/base/units.h"
#include "common/io/service.h"

enum {
    QUOTA_LINES = 20,
    QUOTA_MS = 60000
};

bool log_configure(const char *format, const char *verbose, struct error *err)
{
    if (format && strcmp(format, "text") != 0 && strcmp(format, "json") != 0) {
        return error_set(err, "--log-format must be text or json");
    }
    if (format) {
        setenv("TRAWL_LOG_FORMAT", format, true);
    }
    if (verbose) {
        setenv("TRAWL_VERBOSE", verbose, true);
    }
    return true;
}

bool log_is_json(void)
{
    return str_is(str_of(getenv("TRAWL_LOG_FORMAT")), "json");
}

bool log_is_verbose(const char *role)
{
    struct str value = str_of(getenv("TRAWL_VERBOSE"));
    return str_is(value, "on") || str_is(value, "1") || str_is(value, "true") ||
           str_is(value, role);
}

void log_narrow(const char *role)
{
    if (log_is_verbose(role)) {
        setenv("TRAWL_VERBOSE", role, true);
    }
}

/* No time stamp: systemd's journal and container runtimes add their own. */
static void add_text(struct buf *line, const char *level, struct str message)
{
    /* On a terminal, a progress line may be in the way. */
    buf_printf(line, "%s%s: ", isatty(STDERR_FILENO) ? "\r\033[K" : "",
               program_invocation_short_name);
    if (strcmp(level, "info") != 0) {
        buf_printf(line, "%s: ", level);
    }
    buf_add(line, message);
}

static void add_json(struct buf *line, const char *level, struct str message)
{
    buf_add_char(line, '{');
    json_text_put_string(line, "time", str_of(units_time(service_wall_ms()).text));
    json_text_put_string(line, "level", str_of(level));
    json_text_put_string(line, "program", str_of(program_invocation_short_name));
    json_text_put_int(line, "pid", getpid());
    json_text_put_string(line, "message", message);
    buf_add_char(line, '}');
}

static void write_line(const char *level, const char *format, va_list args)
{
    char message[2048];
    struct buf printable = {0};
    struct buf line = {0};
    vsnprintf(message, sizeof message, format, args);
    text_add_printable(&printable, str_trim(str_of(message)));
    (log_is_json() ? add_json : add_text)(&line, level, buf_str(&printable));
    buf_add_char(&line, '\n');
    fwrite(line.ptr, 1, line.len, stderr);
    buf_clear(&printable);
    buf_clear(&line);
}

void log_info(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_line("info", format, args);
    va_end(args);
}

void log_warn(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_line("warning", format, args);
    va_end(args);
}

void log_error(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_line("error", format, args);
    va_end(args);
}

void log_quota_close(struct log_quota *quota, const char *topic)
{
    if (quota->count > QUOTA_LINES) {
        log_warn("left out %d more lines about %s", quota->count - QUOTA_LINES, topic);
    }
    quota->count = 0;
}

void log_quota_renew(struct log_quota *quota, const char *topic)
{
    if (quota->count && service_now_ms() - quota->began_ms >= QUOTA_MS) {
        log_quota_close(quota, topic);
    }
}

bool log_quota_take(struct log_quota *quota)
{
    if (quota->count == 0) {
        quota->began_ms = service_now_ms();
    }
    return ++quota->count <= QUOTA_LINES;
}

void log_report(const char *format, ...)
{
    char message[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    if (log_is_json()) {
        log_info("%s", message);
    } else {
        fprintf(stderr, "%s\n", message);
    }
}
