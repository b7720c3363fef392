// Checks and times the kernels: kernels ROUNDS REFERENCE.so BUILD.so... -- NAME...
// For each kernel it prints the name, and each build's least processor time for one call, in nanoseconds.
#include "../kernels/kernel.h"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TIMED_LENGTH = 2000, MAX_BUILDS = 8, SAMPLE_NANOSECONDS = 200000, MARGIN = 4096 };
// The arrays start at different offsets in a page, so that their accesses are not taken for each other's.
enum { ARRAY_BYTES = (TIMED_LENGTH + SPARE_ITEMS) * BYTES_PER_ITEM + 1344 };

typedef long kernel(void *a, const void *b, const void *c, int n);

static _Alignas(64) char filling[3 * ARRAY_BYTES], memory[MARGIN + 3 * ARRAY_BYTES], expected[MARGIN + ARRAY_BYTES];
static char *const a = memory + MARGIN, *const b = a + ARRAY_BYTES, *const c = b + ARRAY_BYTES;

static void fill(enum data data) {
  u64 state = 1;
  for (size_t at = 0; at < sizeof filling; at += data == DOUBLES ? 8 : 4) {
    u32 bits = (state = state * 6364136223846793005u + 1442695040888963407u) >> 32;
    int small = (int)(bits % 2001) - 1000;
    double quarter = (int)(bits % 65) * 0.25 - 8;
    const void *values[] = {[BITS] = &bits, [INTS] = &small, [FLOATS] = &(float){quarter}, [DOUBLES] = &quarter};
    memcpy(filling + at, values[data], data == DOUBLES ? 8 : 4);
  }
  memcpy(a, filling, sizeof filling);
}

// Puts back what a kernel of this length may have written, and returns the size of that with its margin.
static size_t reset(int n) {
  size_t bytes = (size_t)(n + SPARE_ITEMS) * BYTES_PER_ITEM;
  memcpy(memory, filling + ARRAY_BYTES, MARGIN);
  memcpy(a, filling, bytes);
  return MARGIN + bytes;
}

// The first build that disagrees with the reference, or zero.
static int wrong_build(kernel **builds, int count, const void *second, int n) {
  size_t bytes = reset(n);
  long result = builds[0](a, second, c, n);
  memcpy(expected, memory, bytes);
  for (int build = 1; build < count; build++) {
    reset(n);
    if (builds[build](a, second, c, n) != result || memcmp(expected, memory, bytes)) return build;
  }
  return 0;
}

static int is_right(const char *name, const struct traits *traits, kernel **builds, char **paths, int count) {
  static const int lengths[] = {0,  1,  2,  3,  4,  5,  7,  8,   9,   15,  16,  17,  23,  24,  25,  31,  32,
                                33, 47, 48, 63, 64, 65, 72, 100, 127, 128, 129, 255, 256, 257, 300, TIMED_LENGTH};
  static const int distances[] = {0, 1, -1, 3, -3, 8, -8, -31, -32, -65};
  int placements = 1 + (traits->may_overlap ? sizeof distances / sizeof *distances : 0);
  for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
    for (int placement = 0; placement < placements; placement++) {
      const char *second = placement ? a + distances[placement - 1] * traits->element_size : b;
      int build = wrong_build(builds, count, second, lengths[i]);
      if (!build) continue;
      fprintf(stderr, "%s in %s is wrong at length %d, with b %td bytes from a\n", name, paths[build], lengths[i], second - a);
      return 0;
    }
  return 1;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

static double time_of_call(kernel *run, int calls) {
  reset(TIMED_LENGTH);
  run(a, b, c, TIMED_LENGTH);
  double start = now();
  for (int call = 0; call < calls; call++) run(a, b, c, TIMED_LENGTH);
  return (now() - start) / calls;
}

// The builds take turns, so that a busy machine slows them alike.
static void print_times(kernel **builds, int count, int rounds) {
  double least[MAX_BUILDS];
  for (int build = 1; build < count; build++) least[build] = time_of_call(builds[build], 4);
  for (int round = 0; round < rounds; round++)
    for (int build = 1; build < count; build++) {
      double time = time_of_call(builds[build], 1 + SAMPLE_NANOSECONDS / (least[build] + 1));
      if (time < least[build]) least[build] = time;
    }
  for (int build = 1; build < count; build++) printf(" %.1f", least[build]);
}

static void *found(void *pointer) {
  if (!pointer) fprintf(stderr, "%s\n", dlerror()), exit(2);
  return pointer;
}

int main(int argc, char **argv) {
  void *libraries[MAX_BUILDS];
  char **paths = argv + 2;
  int count = 0, failures = 0;
  for (; 2 + count < argc && count < MAX_BUILDS && strcmp(paths[count], "--"); count++)
    libraries[count] = found(dlopen(paths[count], RTLD_NOW));
  if (!count) return fputs("usage: kernels ROUNDS REFERENCE.so BUILD.so... -- NAME...\n", stderr), 2;
  for (int arg = 3 + count, rounds = atoi(argv[1]); arg < argc; arg++) {
    char symbol[128];
    snprintf(symbol, sizeof symbol, "%s_traits", argv[arg]);
    const struct traits *traits = found(dlsym(libraries[0], symbol));
    kernel *builds[MAX_BUILDS];
    for (int build = 0; build < count; build++) builds[build] = found(dlsym(libraries[build], argv[arg]));
    fill(traits->data);
    failures += !is_right(argv[arg], traits, builds, paths, count);
    printf("%s", argv[arg]);
    if (rounds) print_times(builds, count, rounds);
    putchar('\n');
  }
  return failures > 0;
}
