#include "timeline/store.h"
#include "unit.h"

#include <string.h>

static void expect_next(void *context, const struct event *event, int64_t now_ns) {
    int64_t *next = context;
    assert_int_equal(event->start_ns, *next);
    assert_int_equal(now_ns, (*next)++);
}

static struct store *shuffled(int64_t count, size_t chunk_events) {
    struct store *store = store_new(chunk_events);
    for (int64_t i = 0; i < count; i++) // 7919 is prime, so this visits every number once.
        store_add(store, &(struct event){.kind = EVENT_OPERATION, .start_ns = i * 7919 % count});
    return store;
}

TEST(events_come_back_in_order_from_any_number_of_chunks) {
    const size_t chunk_sizes[] = {7, 1024, 3000, 5000, 6000, 100000};
    for (size_t i = 0; i < G_N_ELEMENTS(chunk_sizes); i++) {
        struct store *store = shuffled(6000, chunk_sizes[i]);
        for (int replay = 0; replay < 2; replay++) {
            int64_t next = 0;
            assert_true(store_replay(store, expect_next, &next, NULL));
            assert_int_equal(next, 6000);
        }
        store_free(store);
    }
}

TEST(an_unusable_temporary_folder_is_named) {
    g_setenv("TMPDIR", "/no/such/folder", true);
    struct store *store = shuffled(100, 10);
    g_autoptr(GError) error = NULL;
    assert_false(store_replay(store, expect_next, &(int64_t){0}, &error));
    assert_non_null(strstr(error->message, "/no/such/folder: No such file"));
    store_free(store);
    g_unsetenv("TMPDIR");
}

RUN_TESTS(CASE(events_come_back_in_order_from_any_number_of_chunks),
          CASE(an_unusable_temporary_folder_is_named))
