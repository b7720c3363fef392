// The main function for a test file that lists `@cases`: it calls each with pairs of telling numbers.
#include <limits.h>
#include <stdio.h>

extern int (*const cases[])(int, int);
static unsigned trace;

// An effect that the passes cannot see into, and a value that they cannot know.
int note(int what) { return (trace = trace * 31 + what) >> 7; }

int main(void) {
  static const int numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 16, 31, 100, 255, 256, -1, -2, -128, INT_MAX, INT_MIN};
  enum { COUNT = sizeof numbers / sizeof *numbers };
  for (int c = 0; cases[c]; c++) {
    for (int i = 0; i < COUNT * COUNT; i++) note(cases[c](numbers[i / COUNT], numbers[i % COUNT]));
    printf("case %d: %x\n", c, trace);
    trace = 0;
  }
}
