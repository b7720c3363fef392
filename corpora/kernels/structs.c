// Arrays of structs, and loops that find their arrays in one.
#include "kernel.h"

typedef struct { float real, imaginary; } complex;
typedef struct { float x, y, z; } point;
typedef struct { u8 red, green, blue; } color;
typedef struct { u8 red, green, blue, alpha; } pixel;
typedef struct { int key, weight, left, right; } node;
typedef struct { u8 *bytes; int length; } buffer;

KERNEL(complex_product, FLOATS, complex, complex) {
  EACH(i) {
    complex x = b[i], y = c[i];
    a[i] = (complex){x.real * y.real - x.imaginary * y.imaginary, x.real * y.imaginary + x.imaginary * y.real};
  }
  return 0;
}

KERNEL(squared_lengths, FLOATS, float, point) { EACH(i) a[i] = b[i].x * b[i].x + b[i].y * b[i].y + b[i].z * b[i].z; return 0; }
RESTRICT_KERNEL(move_points, FLOATS, point, point) { EACH(i) a[i].x += b[i].x, a[i].y += b[i].y, a[i].z += b[i].z; return 0; }
KERNEL(gray, BITS, u8, color) { EACH(i) a[i] = (77 * b[i].red + 150 * b[i].green + 29 * b[i].blue) >> 8; return 0; }
KERNEL(sum_field, INTS, int, node) { int total = 0; EACH(i) if (b[i].key > 0) total += b[i].weight; return total; }

KERNEL(swap_channels, BITS, pixel, pixel) {
  EACH(i) {
    pixel old = b[i];
    a[i] = (pixel){old.blue, old.green, old.red, 255};
  }
  return 0;
}

__attribute__((noinline)) void invert_buffer(buffer *self) {
  for (int i = 0; i < self->length; i++) self->bytes[i] ^= 0x5a;
}
KERNEL(member_loop, BITS, u8, u8) { invert_buffer(&(buffer){a, n}); return 0; }
