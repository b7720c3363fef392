// What a kernel is. `irmill-bench kernels` finds them by these macros, at the start of a line.
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

// What all three arrays are filled with. The floats are small quarters, so their sums are exact in any order.
enum data { BITS, INTS, FLOATS, DOUBLES };

struct traits {
  enum data data;
  // Whether it is also checked with `b` a few elements from `a`.
  int may_overlap;
  int element_size;
};

// A kernel writes only to `a`. In each array it may use BYTES_PER_ITEM bytes for each of n + SPARE_ITEMS items.
enum { BYTES_PER_ITEM = 64, SPARE_ITEMS = 64 };

#define KERNEL(name, data, Out, In)                                                                        \
  const struct traits name##_traits = {data, data == BITS && __builtin_types_compatible_p(Out, In), sizeof(Out)}; \
  long name(Out *a, const In *b, const In *c, int n)

// The same, with a promise that the arrays are distinct.
#define RESTRICT_KERNEL(name, data, Out, In)                  \
  const struct traits name##_traits = {data, 0, sizeof(Out)}; \
  long name(Out *restrict a, const In *restrict b, const In *restrict c, int n)

#define EACH(i) for (int i = 0; i < n; i++)
