// Two or three loops deep.
#include "kernel.h"

enum { ROWS = 8, WIDTH = 64 };

KERNEL(add_rows, FLOATS, float, float) {
  for (int row = 0; row < ROWS; row++) EACH(i) a[row * n + i] = b[row * n + i] + c[i];
  return 0;
}

RESTRICT_KERNEL(column_sums, FLOATS, float, float) {
  EACH(i) {
    float total = 0;
    for (int row = 0; row < ROWS + (n & 1); row++) total += b[row * n + i];
    a[i] = total;
  }
  return 0;
}

KERNEL(convolve, FLOATS, float, float) {
  int taps = 12 + (n & 3);
  EACH(i) {
    float total = 0;
    for (int tap = 0; tap < taps; tap++) total += b[i + tap] * c[tap];
    a[i] = total;
  }
  return 0;
}

RESTRICT_KERNEL(matrix_product, FLOATS, float, float) {
  int size = n < 40 ? n : 40;
  for (int row = 0; row < size; row++)
    for (int column = 0; column < size; column++) {
      float total = 0;
      for (int k = 0; k < size; k++) total += b[row * size + k] * c[k * size + column];
      a[row * size + column] = total;
    }
  return 0;
}

RESTRICT_KERNEL(five_point_stencil, FLOATS, float, float) {
  for (int row = 1; row < ROWS; row++)
    for (int i = 1; i < n - 1; i++) {
      const float *middle = b + row * n + i;
      a[row * n + i] = middle[-n] + middle[-1] + middle[1] + middle[n] - 4 * *middle;
    }
  return 0;
}

RESTRICT_KERNEL(transpose, INTS, int, int) {
  for (int row = 0; row < ROWS; row++) EACH(i) a[i * ROWS + row] = b[row * n + i];
  return 0;
}

RESTRICT_KERNEL(down_columns, INTS, int, int) {
  for (int column = 0; column < WIDTH; column++)
    for (int row = 1; row < n / 32; row++) a[row * WIDTH + column] = a[(row - 1) * WIDTH + column] + b[row * WIDTH + column];
  return 0;
}

KERNEL(ordered_row_sums, FLOATS, float, float) {
  int size = n < 100 ? n : 100, rows = n < 20 ? n : 20;
  for (int row = 0; row < rows; row++) {
    float total = 0;
    for (int k = 0; k < size; k++) total += b[row * size + k] * c[k];
    a[row] = total;
  }
  return 0;
}

KERNEL(weighted_rows, BITS, u32, u32) {
  int rows = 16 + (n & 3);
  for (int row = 0; row < rows; row++)
    for (int i = 0; i < n / 2; i++) a[i] += b[row * (n / 2) + i] * c[row];
  return 0;
}
