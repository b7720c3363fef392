// Accesses that are not to the next element.
#include "kernel.h"

KERNEL(every_other, BITS, u32, u32) { EACH(i) a[i] = b[2 * i] + 1; return 0; }
KERNEL(pair_sums, FLOATS, float, float) { EACH(i) a[i] = b[2 * i] + b[2 * i + 1]; return 0; }
KERNEL(interleave, BITS, u16, u16) { EACH(i) a[2 * i] = b[i], a[2 * i + 1] = c[i]; return 0; }
KERNEL(spread, FLOATS, float, float) { EACH(i) a[3 * i] = b[i] * c[i]; return 0; }
KERNEL(reverse, BITS, u32, u32) { EACH(i) a[i] = b[n - 1 - i]; return 0; }
RESTRICT_KERNEL(gather, BITS, u32, u32) { EACH(i) a[i] = c[b[i] & 255] + b[i]; return 0; }
RESTRICT_KERNEL(translate, BITS, u8, u8) { EACH(i) a[i] = c[b[i]]; return 0; }

KERNEL(unknown_stride, INTS, int, int) {
  int stride = 2 + (c[0] & 3);
  EACH(i) a[i] = b[i * stride] * c[i];
  return 0;
}

KERNEL(stride_is_one_at_run_time, INTS, int, int) {
  int stride = n < 0 ? 2 : 1 + (n == 7);
  EACH(i) a[i * stride] += b[i];
  return 0;
}
