// CoreServices is loaded only by the guard, so workers and commands do not pay for its start.

#include "engine/platform/darwin/fsevents.h"

#include <dispatch/dispatch.h>
#include <dlfcn.h>

#include "engine/base/cleanup.h"

#define CORE_SERVICES "/System/Library/Frameworks/CoreServices.framework/CoreServices"
#define LATENCY_SECONDS 0.01
#define SINCE_NOW UINT64_MAX

enum {
    ENCODING_UTF8 = 0x08000100,
    STREAM_NO_DEFER = 0x2,
    STREAM_FILE_EVENTS = 0x10,
};

typedef void stream_callback(const void *stream, void *context, size_t count, void *paths,
                             const uint32_t *flags, const uint64_t *ids);

static struct {
    const void *(*CFStringCreateWithCString)(const void *, const char *, uint32_t);
    const void *(*CFArrayCreate)(const void *, const void **, long, const void *);
    void *(*FSEventStreamCreate)(const void *, stream_callback *, void *, const void *, uint64_t,
                                 double, uint32_t);
    void (*FSEventStreamSetDispatchQueue)(void *, dispatch_queue_t);
    unsigned char (*FSEventStreamStart)(void *);
    void (*FSEventStreamFlushSync)(void *);
} core;

static void *stream;
static fsevent_handler *handler;

static bool core_load(void) {
    void *library = dlopen(CORE_SERVICES, RTLD_NOW | RTLD_LOCAL);
#define LOAD(name) (core.name = dlsym(library, #name))
    return library && LOAD(CFStringCreateWithCString) && LOAD(CFArrayCreate) &&
           LOAD(FSEventStreamCreate) && LOAD(FSEventStreamSetDispatchQueue) &&
           LOAD(FSEventStreamStart) && LOAD(FSEventStreamFlushSync);
}

static void events_take(const void *from, void *context, size_t count, void *paths,
                        const uint32_t *flags, const uint64_t *ids) {
    (void)from;
    (void)context;
    (void)ids;
    for (size_t i = 0; i < count; i++)
        handler(((char **)paths)[i], flags[i]);
}

// What is made here lasts as long as the process.
int fsevents_start(fsevent_handler *handle) {
    if (stream)
        return 0;
    if (!core_load())
        return -ENOSYS;
    handler = handle;
    const void *top = core.CFStringCreateWithCString(NULL, "/", ENCODING_UTF8);
    const void *tops = top ? core.CFArrayCreate(NULL, &top, 1, NULL) : NULL;
    dispatch_queue_t queue = dispatch_queue_create("isolation.guard", DISPATCH_QUEUE_SERIAL);
    void *made = tops && queue ? core.FSEventStreamCreate(NULL, events_take, NULL, tops, SINCE_NOW,
                                                          LATENCY_SECONDS,
                                                          STREAM_NO_DEFER | STREAM_FILE_EVENTS)
                               : NULL;
    if (!made)
        return -ENOMEM;
    core.FSEventStreamSetDispatchQueue(made, queue);
    if (!core.FSEventStreamStart(made))
        return -EIO;
    stream = made;
    return 0;
}

void fsevents_flush(void) {
    core.FSEventStreamFlushSync(stream);
}
