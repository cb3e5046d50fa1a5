#include "renderer/browser/browser.h"

#include <sys/queue.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "renderer/browser/sandbox.h"

enum {
    READ_BYTES = 256 << 10,
    LONGEST_MESSAGE = 256 << 20,
    KEPT_BYTES = 4 << 20,
    KEPT_COMPLAINTS = 16 << 10
};

struct awaited {
    LIST_ENTRY(awaited) link;
    int64_t id;
    browser_reply_fn *on_reply;
    void *context;
};

struct browser {
    struct browser_hooks hooks;
    uv_process_t process;
    struct sandbox_pipes pipes;
    int open_handles;
    bool has_exited, is_closed;
    struct buf input, complaints;
    int64_t last_id;
    LIST_HEAD(, awaited) awaited;
};

struct writing {
    uv_write_t request;
    struct buf bytes;
};

static void on_closed(uv_handle_t *handle)
{
    struct browser *browser = handle->data;
    if (--browser->open_handles == 0) {
        buf_clear(&browser->input);
        buf_clear(&browser->complaints);
        free(browser);
    }
}

/* The lines after a fatal one are its trace. */
static char *choose_complaint(struct str rest)
{
    struct str chosen = STR("");
    while (rest.len && !str_contains_nocase(chosen, "FATAL") &&
           !str_contains_nocase(chosen, "sandbox")) {
        struct str line = str_trim(str_cut(&rest, '\n'));
        chosen = line.len ? line : chosen;
    }
    return str_dup(chosen);
}

static void report_end(struct browser *browser)
{
    char *complaint = choose_complaint(buf_str(&browser->complaints));
    browser->hooks.on_end(browser->hooks.context, complaint);
    free(complaint);
}

static void on_process_exit(uv_process_t *process, int64_t status, int signal)
{
    struct browser *browser = process->data;
    (void)status;
    (void)signal;
    browser->has_exited = true;
    if (browser->is_closed) {
        uv_close((uv_handle_t *)process, on_closed);
    } else {
        report_end(browser);
    }
}

static void answer(struct browser *browser, int64_t id, struct str result)
{
    struct awaited *call;
    LIST_FOREACH (call, &browser->awaited, link) {
        if (call->id == id) {
            LIST_REMOVE(call, link);
            call->on_reply(call->context, result);
            free(call);
            return;
        }
    }
}

static void dispatch(struct browser *browser, struct str message)
{
    struct browser_event event = {0};
    struct str result = STR_NONE;
    int64_t id = 0;
    for (struct str key, value; json_text_member(&message, &key, &value);) {
        if (str_is(key, "id")) {
            id = json_text_int(value);
        } else if (str_is(key, "result")) {
            result = value;
        } else if (str_is(key, "method")) {
            event.method = str_skip(str_head(value, value.len - 1), 1);
        } else if (str_is(key, "params")) {
            event.params = value;
        } else if (str_is(key, "sessionId")) {
            event.session = value;
        }
    }
    if (id) {
        answer(browser, id, result);
    } else {
        browser->hooks.on_event(browser->hooks.context, &event);
    }
}

static struct buf *buffer_of(const uv_handle_t *pipe)
{
    struct browser *browser = pipe->data;
    return pipe == (uv_handle_t *)&browser->pipes.messages ? &browser->input : &browser->complaints;
}

static void on_alloc(uv_handle_t *pipe, size_t suggested, uv_buf_t *room)
{
    (void)suggested;
    *room = uv_buf_init(buf_reserve(buffer_of(pipe), READ_BYTES), READ_BYTES);
}

static void on_messages(uv_stream_t *pipe, ssize_t count, const uv_buf_t *room)
{
    struct browser *browser = pipe->data;
    struct buf *input = &browser->input;
    if (count < 0 || input->len > LONGEST_MESSAGE) {
        uv_read_stop(pipe);
        uv_kill(-browser->process.pid, SIGKILL);
        return;
    }
    bool has_whole = memchr(room->base, '\0', (size_t)count) != NULL;
    buf_commit(input, (size_t)count);
    struct str rest = buf_str(input);
    while (has_whole && !browser->is_closed && str_find(rest, '\0') < rest.len) {
        dispatch(browser, str_cut(&rest, '\0'));
    }
    if (!rest.len && input->capacity > KEPT_BYTES) {
        buf_clear(input);
    } else if (rest.len < input->len) {
        memmove(input->ptr, rest.ptr, rest.len);
        buf_truncate(input, rest.len);
    }
}

static void on_complaints(uv_stream_t *pipe, ssize_t count, const uv_buf_t *room)
{
    struct buf *complaints = buffer_of((uv_handle_t *)pipe);
    (void)room;
    if (count < 0) {
        uv_read_stop(pipe);
        return;
    }
    buf_commit(complaints, complaints->len < KEPT_COMPLAINTS ? (size_t)count : 0);
}

struct browser *browser_open(uv_loop_t *loop, struct browser_hooks hooks, struct error *err)
{
    struct browser *browser = mem_new(sizeof *browser);
    struct sandbox_pipes *pipes = &browser->pipes;
    uv_pipe_t *all[] = {&pipes->commands, &pipes->messages, &pipes->complaints};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        uv_pipe_init(loop, all[i], false);
        all[i]->data = browser;
    }
    browser->hooks = hooks;
    browser->open_handles = COUNT_OF(all) + 1;
    browser->has_exited = !sandbox_spawn(&browser->process, pipes, on_process_exit, err);
    browser->process.data = browser;
    if (browser->has_exited) {
        browser_close(browser);
        return NULL;
    }
    uv_read_start((uv_stream_t *)&pipes->messages, on_alloc, on_messages);
    uv_read_start((uv_stream_t *)&pipes->complaints, on_alloc, on_complaints);
    return browser;
}

void browser_close(struct browser *browser)
{
    if (!browser) {
        return;
    }
    browser->is_closed = true;
    browser_forget(browser, NULL);
    if (browser->process.pid > 0) {
        uv_kill(-browser->process.pid, SIGKILL);
    }
    uv_close((uv_handle_t *)&browser->pipes.commands, on_closed);
    uv_close((uv_handle_t *)&browser->pipes.messages, on_closed);
    uv_close((uv_handle_t *)&browser->pipes.complaints, on_closed);
    if (browser->has_exited) {
        uv_close((uv_handle_t *)&browser->process, on_closed);
    }
}

/* A write fails only when the browser has died, which its exit reports. */
static void on_written(uv_write_t *request, int status)
{
    struct writing *writing = CONTAINER_OF(request, struct writing, request);
    (void)status;
    buf_clear(&writing->bytes);
    free(writing);
}

void browser_send(struct browser *browser, struct browser_call call)
{
    struct writing *writing = mem_new(sizeof *writing);
    struct buf *out = &writing->bytes;
    buf_add_char(out, '{');
    json_text_put_int(out, "id", ++browser->last_id);
    json_text_put_string(out, "method", str_of(call.method));
    json_text_put(out, "sessionId", call.session);
    json_text_put(out, "params", call.params);
    buf_add_char(out, '}');
    if (call.on_reply) {
        struct awaited *awaited = mem_new(sizeof *awaited);
        *awaited = (struct awaited){
            .id = browser->last_id, .on_reply = call.on_reply, .context = call.context};
        LIST_INSERT_HEAD(&browser->awaited, awaited, link);
    }
    uv_buf_t bytes = uv_buf_init(out->ptr, (unsigned)out->len + 1);
    uv_stream_t *pipe = (uv_stream_t *)&browser->pipes.commands;
    if (uv_write(&writing->request, pipe, &bytes, 1, on_written) != 0) {
        on_written(&writing->request, 0);
    }
}

void browser_forget(struct browser *browser, const void *context)
{
    for (struct awaited *next, *call = LIST_FIRST(&browser->awaited); call; call = next) {
        next = LIST_NEXT(call, link);
        if (call->context == context || browser->is_closed) {
            LIST_REMOVE(call, link);
            free(call);
        }
    }
}
