// Branches in the body, and exits that depend on the data.
#include "kernel.h"

KERNEL(choose, FLOATS, float, float) { EACH(i) a[i] = b[i] > c[i] ? b[i] - c[i] : 0; return 0; }
KERNEL(store_if, INTS, int, int) { EACH(i) if (b[i] > 0) a[i] = b[i] + c[i]; return 0; }
KERNEL(store_byte_if, BITS, u8, u8) { EACH(i) if (b[i] > 127) a[i] = b[i] - 128; return 0; }
KERNEL(count_if, INTS, int, int) { int count = 0; EACH(i) if (b[i] > c[i]) count++; return count; }
KERNEL(find_last, INTS, int, int) { int where = -1; EACH(i) if (b[i] > 900) where = i; return where; }
KERNEL(filter, INTS, int, int) { int kept = 0; EACH(i) if (b[i] > 0) a[kept++] = b[i]; return kept; }
KERNEL(find_first, INTS, int, int) { EACH(i) if (b[i] == 5000) return i; return -1; }

KERNEL(three_ways, INTS, int, int) {
  EACH(i) {
    if (b[i] < -300) a[i] = -b[i];
    else if (b[i] < 300) a[i] = b[i] * 3;
    else a[i] = b[i] >> 1;
  }
  return 0;
}

int keys[4096] = {[100] = 1, [1999] = 2};
KERNEL(search_table, INTS, int, int) { int key = n < 200 ? 1 : 2; EACH(i) if (keys[i] == key) return i; return -1; }

KERNEL(unpack, INTS, int, int) { int used = 0; EACH(i) if (b[i] > 0) a[i] = c[used++]; return used; }
KERNEL(fill_forward, INTS, int, int) { int held = 0; EACH(i) { if (b[i] > 0) held = c[i]; a[i] = held; } return held; }

// Few iterations have anything to do, and then most do.
KERNEL(seldom_busy, INTS, int, int) { u32 h = 1; EACH(i) if (b[i] > c[0] / 100 + 980) a[i] = h = h >> 1 ^ b[i]; return h; }
KERNEL(often_busy, INTS, int, int) { u32 h = 1; EACH(i) if (b[i] != 0) a[i] = h = h >> 1 ^ b[i]; return h; }
