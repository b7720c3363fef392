// Many inputs, one result.
#include "kernel.h"

KERNEL(sum, INTS, int, int) { int total = 0; EACH(i) total += b[i]; return total; }
KERNEL(wide_dot, INTS, int, int) { long total = 0; EACH(i) total += (long)b[i] * c[i]; return total; }
KERNEL(maximum, INTS, int, int) { int best = -5000; EACH(i) if (b[i] > best) best = b[i]; return best; }
KERNEL(ordered_sum, FLOATS, float, float) { float total = 0; EACH(i) total += b[i]; *a = total; return 0; }
KERNEL(string_hash, BITS, u32, u8) { u32 hash = 7; EACH(i) hash = hash * 31 + b[i]; return hash; }

KERNEL(index_of_minimum, FLOATS, float, float) {
  float best = 100;
  int where = -1;
  EACH(i) if (b[i] < best) best = b[i], where = i;
  return where;
}

KERNEL(two_sums, BITS, u32, u8) {
  u32 low = 1, high = 0;
  EACH(i) high += low += b[i];
  return (long)high << 16 ^ low;
}
