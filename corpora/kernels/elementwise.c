// One result from the inputs at its own index.
#include "kernel.h"
#include <math.h>

KERNEL(add, BITS, u32, u32) { EACH(i) a[i] = b[i] + c[i]; return 0; }
KERNEL(axpy, FLOATS, float, float) { EACH(i) a[i] += 2.5f * b[i]; return 0; }
RESTRICT_KERNEL(triad, DOUBLES, double, double) { EACH(i) a[i] = b[i] + 3 * c[i]; return 0; }
KERNEL(polynomial, FLOATS, float, float) { EACH(i) a[i] = ((2 * b[i] + 3) * b[i] - 1) * b[i] + 0.5f; return 0; }
KERNEL(int_to_float, INTS, float, int) { EACH(i) a[i] = b[i] * 0.25f + i; return 0; }
KERNEL(divide, INTS, int, int) { EACH(i) a[i] = b[i] * 100 / (c[i] | 1); return 0; }
KERNEL(mix_64, BITS, u64, u64) { EACH(i) a[i] = (b[i] ^ b[i] >> 29) * 0x9e3779b97f4a7c15u; return 0; }
KERNEL(hypotenuse, FLOATS, float, float) { EACH(i) a[i] = sqrtf(b[i] * b[i] + c[i] * c[i]); return 0; }
KERNEL(round_down, DOUBLES, double, double) { EACH(i) a[i] = floor(b[i]) + fabs(c[i]); return 0; }

static int clamp(int value, int low, int high) { return value < low ? low : value > high ? high : value; }
KERNEL(small_call, INTS, int, int) { EACH(i) a[i] = clamp(b[i] + c[i], -100, 500); return 0; }
