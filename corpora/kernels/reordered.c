// flags: -ffast-math
// Floating-point reductions whose order is free.
#include "kernel.h"

KERNEL(float_dot, FLOATS, float, float) { float total = 0; EACH(i) total += b[i] * c[i]; *a = total; return 0; }

KERNEL(double_range, DOUBLES, double, double) {
  double low = 100, high = -100;
  EACH(i) low = b[i] < low ? b[i] : low, high = b[i] > high ? b[i] : high;
  *a = high - low;
  return 0;
}

RESTRICT_KERNEL(matrix_times_vector, FLOATS, float, float) {
  for (int row = 0; row < 8; row++) {
    float total = 0;
    EACH(i) total += b[row * n + i] * c[i];
    a[row] = total;
  }
  return 0;
}
