// Few iterations at a time, and straight-line code. Each piece is a function of its own, called many times.
#include "kernel.h"

#define PIECE __attribute__((noinline)) void

PIECE add_few(int *a, const int *b, int n) { EACH(i) a[i] += b[i]; }
KERNEL(one_to_four, INTS, int, int) { for (int i = 0; i < n; i += 4) add_few(a + i, b + i, 1 + (i >> 2 & 3)); return 0; }
KERNEL(five_to_twenty, INTS, int, int) { for (int i = 0; i < n; i += 20) add_few(a + i, b + i, 5 + (i >> 2 & 15)); return 0; }

PIECE xor_block(u8 *restrict a, const u8 *b, const u8 *c) { for (int i = 0; i < 16; i++) a[i] = b[i] ^ c[i]; }
KERNEL(sixteen_bytes, BITS, u8, u16) {
  for (int i = 0; i < n; i += 16) xor_block(a + i, (const u8 *)b + i, (const u8 *)c + i);
  return 0;
}

PIECE multiply_4x4(float *restrict a, const float *b, const float *c) {
  for (int row = 0; row < 4; row++)
    for (int i = 0; i < 4; i++)
      a[4 * row + i] = b[4 * row] * c[i] + b[4 * row + 1] * c[4 + i] + b[4 * row + 2] * c[8 + i] + b[4 * row + 3] * c[12 + i];
}
KERNEL(small_matrices, FLOATS, float, float) { for (int i = 0; i < n; i += 16) multiply_4x4(a + i, b + i, c + i); return 0; }

PIECE butterfly(int *restrict a, const int *b) {
  a[0] = b[0] + b[4], a[1] = b[1] + b[5], a[2] = b[2] + b[6], a[3] = b[3] + b[7];
  a[4] = b[0] - b[4], a[5] = b[1] - b[5], a[6] = b[2] - b[6], a[7] = b[3] - b[7];
}
KERNEL(butterflies, INTS, int, int) { for (int i = 0; i < n; i += 8) butterfly(a + i, b + i); return 0; }

KERNEL(four_accumulators, DOUBLES, double, double) {
  double w = 0, x = 0, y = 0, z = 0;
  for (int i = 0; i < n; i += 4) w += b[i], x += b[i + 1], y += b[i + 2], z += b[i + 3];
  a[0] = w, a[1] = x, a[2] = y, a[3] = z;
  return 0;
}
