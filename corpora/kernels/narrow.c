// Bytes and words, which C computes as ints.
#include "kernel.h"
#include <stdlib.h>

KERNEL(average, BITS, u8, u8) { EACH(i) a[i] = (b[i] + c[i] + 1) >> 1; return 0; }
KERNEL(saturating_add, BITS, u8, u8) { EACH(i) { int sum = b[i] + c[i]; a[i] = sum > 255 ? 255 : sum; } return 0; }
KERNEL(blend, BITS, u8, u8) { EACH(i) a[i] = (b[i] * 77 + c[i] * 179) >> 8; return 0; }
KERNEL(upper_case, BITS, u8, u8) { EACH(i) a[i] = b[i] >= 'a' && b[i] <= 'z' ? b[i] - 32 : b[i]; return 0; }
KERNEL(absolute_differences, BITS, u8, u8) { int total = 0; EACH(i) total += abs(b[i] - c[i]); return total; }
KERNEL(count_bytes, BITS, u8, u8) { int count = 0; EACH(i) count += b[i] == '\n'; return count; }
KERNEL(word_dot, BITS, u32, int16_t) { u32 total = 0; EACH(i) total += b[i] * c[i]; return total; }
KERNEL(fixed_point_scale, BITS, int16_t, int16_t) { EACH(i) a[i] = b[i] * 23170 >> 15; return 0; }

KERNEL(hex_digits, BITS, u8, u8) { EACH(i) a[i] = "0123456789abcdef"[b[i] >> 4]; return 0; }
KERNEL(byte_sum, BITS, u8, u8) { u64 total = 0; EACH(i) total += b[i]; return total; }
KERNEL(repeating_key, BITS, u8, u8) { EACH(i) a[i] = b[i] ^ c[i % 4]; return 0; }
