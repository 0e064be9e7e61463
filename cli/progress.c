#include "cli/progress.h"

#include <stdio.h>

#include "cli/fields.h"
#include "cli/http.h"
#include "cli/output.h"
#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"

#define LINE_ERASE "\r\033[K"

enum {
    FIRST_MS = 300,
    EVERY_MS = 200
};

// NULL on any failure: progress is a courtesy, and the request itself reports trouble.
static json_t *status_peek(const char *socket_path) {
    auto_close int fd = -1;
    auto_response http_response response = {0};
    if (http_connect(socket_path, EVERY_MS, &fd) < 0 ||
        http_send(fd, &(http_request){.method = "GET", .target = "/status"}) < 0 ||
        http_receive(fd, EVERY_MS, &response) < 0)
        return NULL;
    return json_from_text(response.body.data, response.body.size, 0, NULL);
}

static void line_draw(const char *socket_path, long long seconds) {
    json_auto_t *status = status_peek(socket_path);
    const json_t *running = json_object_get(status, "running");
    auto_free char *kind = text_printable(field_text(running, "kind"));
    if (kind && kind[0])
        (void)fprintf(stderr, LINE_ERASE "%.20s: %zu entries, %lld s", kind,
                      field_count(running, "entries"), seconds);
    else
        (void)fprintf(stderr, LINE_ERASE "waiting for the service, %lld s", seconds);
}

void progress_show_until_answer(int fd, const char *socket_path) {
    int64_t start = clock_now(CLOCK_MONOTONIC);
    if (!terminal_is_capable(STDERR_FILENO) || http_wait(fd, FIRST_MS) != -ETIMEDOUT)
        return;
    do
        line_draw(socket_path, (clock_now(CLOCK_MONOTONIC) - start) / SECOND);
    while (http_wait(fd, EVERY_MS) == -ETIMEDOUT);
    (void)fputs(LINE_ERASE, stderr);
}
