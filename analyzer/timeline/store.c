#include "store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    EVENTS_PER_READ = 1024,
};

struct store {
    size_t chunk_events;
    GArray *chunk; // The newest events, which stay in memory.
    bool sorted;
    int file;
    size_t spilled_chunks;
    int failure; // An errno.
};

// One sorted chunk, being merged.
struct run {
    const struct event *next, *end;
    size_t file_index, left_in_file;
    struct event *buffer;
};

struct store *store_new(size_t chunk_events) {
    struct store *store = g_new(struct store, 1);
    *store = (struct store){.chunk_events = chunk_events,
                            .chunk = g_array_new(false, false, sizeof(struct event)),
                            .file = -1};
    return store;
}

void store_free(struct store *store) {
    if (store->file >= 0)
        close(store->file);
    g_array_unref(store->chunk);
    g_free(store);
}

static int64_t replay_ns(const struct event *event) {
    return event->start_ns - (event->kind == EVENT_OPERATION ? 0 : STORE_HOST_LEAD_NS);
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// Ties are broken too, so that the order of a file changes nothing. Outer ranges come first.
static int compare_events(const void *left, const void *right) {
    const struct event *a = left, *b = right;
    int order = COMPARE(replay_ns(a), replay_ns(b));
    if (!order)
        order = COMPARE(b->end_ns, a->end_ns);
    if (!order)
        order = COMPARE(a->link, b->link);
    return order ? order : COMPARE(a->kind << 8 | a->detail, b->kind << 8 | b->detail);
}

// Not /tmp, which is often memory.
static const char *spill_folder(void) {
    const char *folder = g_getenv("TMPDIR");
    if (folder && *folder)
        return folder;
    return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

static bool spill(struct store *store) {
    if (store->file < 0) {
        g_autofree char *path = g_build_filename(spill_folder(), "gpufed-XXXXXX", NULL);
        store->file = mkostemp(path, O_CLOEXEC);
        if (store->file < 0)
            return false;
        unlink(path);
    }
    g_array_sort(store->chunk, compare_events);
    size_t size = store->chunk->len * sizeof(struct event);
    for (size_t done = 0; done < size;) {
        ssize_t wrote = write(store->file, store->chunk->data + done, size - done);
        if (wrote < 0)
            return false;
        done += (size_t)wrote;
    }
    store->spilled_chunks++;
    return true;
}

void store_add(struct store *store, const struct event *event) {
    if (store->chunk->len == store->chunk_events) {
        if (!store->failure && !spill(store))
            store->failure = errno;
        g_array_set_size(store->chunk, 0);
    }
    g_array_append_vals(store->chunk, event, 1);
}

// Returns false when the run is spent, or unreadable.
static bool refill(struct store *store, struct run *run) {
    size_t count = MIN(run->left_in_file, EVENTS_PER_READ), size = count * sizeof *run->buffer;
    if (count == 0)
        return false;
    off_t offset = (off_t)(run->file_index * sizeof *run->buffer);
    if (pread(store->file, run->buffer, size, offset) != (ssize_t)size) {
        store->failure = EIO;
        return false;
    }
    run->file_index += count;
    run->left_in_file -= count;
    run->next = run->buffer;
    run->end = run->buffer + count;
    return true;
}

static void sift_down(struct run *heap, size_t count, size_t at) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && compare_events(heap[child + 1].next, heap[child].next) < 0)
            child++;
        if (compare_events(heap[at].next, heap[child].next) <= 0)
            return;
        struct run parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

bool store_replay(struct store *store, store_visitor visit, void *context, GError **error) {
    if (!store->sorted)
        g_array_sort(store->chunk, compare_events);
    store->sorted = true;

    struct run *heap = g_new0(struct run, store->spilled_chunks + 1);
    struct event *buffers = g_new(struct event, store->spilled_chunks * EVENTS_PER_READ);
    size_t count = 0;
    for (size_t i = 0; i < store->spilled_chunks; i++) {
        heap[count] = (struct run){.file_index = i * store->chunk_events,
                                   .left_in_file = store->chunk_events,
                                   .buffer = buffers + i * EVENTS_PER_READ};
        count += refill(store, &heap[count]);
    }
    const struct event *newest = (const struct event *)store->chunk->data;
    if (store->chunk->len > 0)
        heap[count++] = (struct run){.next = newest, .end = newest + store->chunk->len};
    for (size_t i = count / 2; i-- > 0;)
        sift_down(heap, count, i);

    while (count > 0 && !store->failure) {
        visit(context, heap->next, replay_ns(heap->next));
        if (++heap->next == heap->end && !refill(store, heap))
            *heap = heap[--count];
        sift_down(heap, count, 0);
    }
    g_free(heap);
    g_free(buffers);
    return !store->failure ||
           FAIL(error, "cannot use a temporary file in %s: %s (TMPDIR chooses the folder)",
                spill_folder(), g_strerror(store->failure));
}
