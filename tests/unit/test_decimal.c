#include "import/decimal.h"
#include "unit.h"

static void expect(const char *text, int64_t wanted_ns) {
    int64_t ns = 0;
    assert_true(decimal_microseconds(text, &ns));
    assert_int_equal(ns, wanted_ns);
}

TEST(every_digit_is_kept) {
    expect("1623142623529248", 1623142623529248000);
    expect("1623142623529248.001", 1623142623529248001);
    expect("0.48", 480);
    expect("12.0004", 12000);
    expect("12.0005", 12001);
    expect("-3.5", -3500);
    expect("1.5e3", 1500000);
    expect("1e-3", 1);
}

TEST(what_is_no_time_is_refused) {
    const char *texts[] = {"", "-", "abc", "1x", "1e99", "99999999999999999999999", "nan"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_false(decimal_microseconds(texts[i], &(int64_t){0}));
}

RUN_TESTS(CASE(every_digit_is_kept), CASE(what_is_no_time_is_refused))
