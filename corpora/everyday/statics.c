// C in the old style: static state, narrow counters, callbacks, clipping and keywords.
#include "harness.h"

#include <math.h>

static unsigned seed;
static int found, depth, stack[64];

static unsigned next_random(void) {
    seed = seed * 1103515245 + 12345;
    return seed >> 16;
}

void fill_random(uint8_t *bytes, int n) {
    seed = 1;
    for (int i = 0; i < n; i++)
        bytes[i] = next_random();
}

int list_positive(int *places, const int *values, int n) {
    found = 0;
    for (int i = 0; i < n; i++)
        if (values[i] > 0) places[found++] = i;
    return found;
}

static void push(int value) { stack[depth++] = value; }
static int pop(void) { return stack[--depth]; }

int stack_products(const int *values, int n) {
    int total = depth = 0;
    for (int i = 1; i < n; i++) {
        push(values[i]);
        push(values[i - 1]);
        push(pop() * pop());
        total += pop();
    }
    return total;
}

void unsigned_index(int *to, const int *from, size_t n) {
    for (unsigned i = 0; i < n; i++)
        to[i] = from[i] + 1;
}

static __attribute__((noinline)) void apply(int *values, int n, int (*change)(int)) {
    for (int i = 0; i < n; i++)
        values[i] = change(values[i]);
}

static int toggle(int value) { return value ^ 5; }
void toggle_all(int *values, int n) { apply(values, n, toggle); }

void mix_clipped(int16_t *to, const int16_t *left, const int16_t *right, int n) {
    for (int i = 0; i < n; i++) {
        int sum = left[i] + right[i];
        to[i] = (sum + 0x8000u) & ~0xffffu ? (sum >> 31) ^ 0x7fff : sum;
    }
}

void lagged_differences(int *to, const int *from, int n) {
    for (int i = 0; i < n; i++)
        to[i] = i < 2 ? 0 : from[i] - from[i - 2];
}

int count_digraphs(const char *text, int n) {
    int count = 0;
    for (int i = 0; i < n; i++)
        count += !strncmp(text + i, "th", 2) || !strncmp(text + i, "ing", 3);
    return count;
}

int count_overflows(const uint64_t *sizes, int n) {
    int count = 0;
    for (int i = 1; i < n; i++)
        count += sizes[i] >> 33 > UINT64_MAX / (sizes[i - 1] >> 30 | 1);
    return count;
}

double rotate(const double *angles, int n) {
    double total = 0;
    for (int i = 0; i < n; i++)
        total += sin(angles[i]) * cos(angles[i]) + cos(angles[i]) * sin(angles[i]) * sin(angles[i]);
    return total;
}

static void kernels(void) {
    BENCH_VOID(fill_random, out.bytes, N);
    BENCH(list_positive, out.ints, in.ints, N);
    BENCH(stack_products, in.ints, N);
    BENCH_VOID(unsigned_index, out.ints, in.ints, N);
    BENCH_VOID(toggle_all, out.ints, N);
    BENCH_VOID(mix_clipped, out.shorts, in.shorts, in.shorts2, N);
    BENCH_VOID(lagged_differences, out.ints, in.ints, N);
    BENCH(count_digraphs, in.prose, N - 16);
    BENCH(count_overflows, in.longs, N);
    BENCH(rotate, in.doubles, N / 4);
}
