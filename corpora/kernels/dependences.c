// Iterations that read what others write, or that carry a value to the next.
#include "kernel.h"

KERNEL(reads_ahead, BITS, u32, u32) { EACH(i) a[i] = a[i + 1] + b[i]; return 0; }
KERNEL(reads_far_behind, BITS, u32, u32) { EACH(i) a[i + 32] = a[i] + b[i]; return 0; }
KERNEL(reads_just_behind, BITS, u32, u32) { EACH(i) a[i + 1] = (a[i] >> 1) + b[i]; return 0; }
KERNEL(three_point_stencil, FLOATS, float, float) { EACH(i) a[i] = b[i] + 2 * b[i + 1] + b[i + 2]; return 0; }

KERNEL(difference, BITS, u32, u32) {
  u32 previous = 0;
  EACH(i) {
    u32 value = b[i];
    a[i] = value - previous;
    previous = value;
  }
  return previous;
}

KERNEL(prefix_sum, BITS, u32, u32) {
  u32 total = 0;
  EACH(i) a[i] = total += b[i];
  return total;
}

KERNEL(histogram, BITS, u32, u8) { EACH(i) a[b[i]]++; return 0; }

KERNEL(unsigned_offset, BITS, u32, u32) {
  unsigned from = c[0] & 7;
  for (unsigned i = 0; i < (unsigned)n; i++) a[i] = b[i + from] * 3;
  return 0;
}

KERNEL(reads_four_behind, BITS, u32, u32) { EACH(i) a[i + 4] = a[i] + 7; return 0; }
KERNEL(reads_its_middle, BITS, u32, u32) { EACH(i) a[i] = a[40] + b[i]; return 0; }

KERNEL(statements_out_of_order, BITS, u32, u32) {
  EACH(i) {
    a[i] *= b[i];
    a[n + 1 + i] += a[i + 1];
  }
  return 0;
}

KERNEL(wraps_around, BITS, u32, u32) {
  int before = n - 1;
  EACH(i) {
    a[i] = b[i] - b[before];
    before = i;
  }
  return 0;
}

KERNEL(index_of_greatest, INTS, int, int) {
  int best = 0;
  EACH(i) if (b[i] > b[best]) best = i;
  return best;
}

KERNEL(costly_terms_in_order, FLOATS, float, float) {
  float total = 0;
  EACH(i) total += b[i] / (c[i] * c[i] + 1) / (b[i] * b[i] + 2) / 3;
  a[0] = total;
  return 0;
}

KERNEL(greatest_rise, INTS, int, int) {
  int least = b[0], rise = 0;
  EACH(i) {
    if (b[i] < least) least = b[i];
    if (b[i] - least > rise) rise = b[i] - least;
  }
  return rise;
}

KERNEL(last_has_no_neighbour, BITS, u32, u32) { EACH(i) a[i] = b[i] + (i == n - 1 ? 0 : b[i + 1]); return 0; }
