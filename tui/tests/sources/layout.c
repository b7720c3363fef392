// Functions whose results depend on byte order and on the size of pointers. With PROBES, their callers.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef u8 bytes4 __attribute__((vector_size(4)));
union word { u32 whole; u16 halves[2]; u8 bytes[4]; bytes4 lanes; };
struct pair { void *first; u32 second; long third; };

#ifdef PROBES
#define CASE(name, ...) \
    u32 name(union word *, u32); \
    u32 probe_##name(void) { union word w[4] = {{0x01020304}, {5}, {6}, {7}}; return name(w, 0xa1b2c3d4) ^ w[0].whole ^ w[3].whole; }
#else
#define CASE(name, ...) u32 name(union word *w, u32 x) { __VA_ARGS__ }
#endif

static const union word table = {0x11223344};
static const u16 shorts[] = {0x6162, 0x6300, 0};

CASE(constant_part, return table.bytes[0] + table.halves[1];)
CASE(constant_whole, u32 r; __builtin_memcpy(&r, &"abcdef"[1], 4); return r;)
CASE(string_of_shorts, return __builtin_strlen((const char *)shorts);)
CASE(float_half, union { double d; u32 w[2]; } u = {1.0}; return u.w[0];)
CASE(local_part, union word u = {x}; return u.bytes[0];)
CASE(local_patch, union word u = {x}; u.bytes[1] = 9; return u.whole;)
CASE(local_join, union word u; u.halves[0] = x; u.halves[1] = x >> 3; return u.whole;)
CASE(local_lanes, union word u = {x}; u.lanes += (bytes4){1, 2, 3, 4}; return u.halves[0];)
CASE(forwarded, w->whole = x; return w->bytes[1];)
CASE(forwarded_constant, w->whole = 0x11223344; return w->halves[0];)
CASE(overwritten, w->whole = 0x11223344; w->bytes[0] = 0x55; return 0;)
CASE(gathered_low, u8 *p = w->bytes; return p[0] | p[1] << 8 | p[2] << 16 | (u32)p[3] << 24;)
CASE(gathered_high, u8 *p = w->bytes; return p[3] | p[2] << 8 | p[1] << 16 | (u32)p[0] << 24;)
CASE(scattered, for (int i = 0; i < 4; i++) w->bytes[i] = x >> 8 * i; return 0;)
CASE(copied_text, __builtin_memcpy(w, "abcd", 4); return w->bytes[3];)
CASE(compared_text, return __builtin_memcmp(w, "\1\2\3\4", 4) == 0;)
CASE(cleared, for (u32 i = 0; i < (x & 7); i++) w[i].whole = 0; return 0;)
CASE(fields, struct pair p = {w, x, 3}, q = p; return ((u32 *)&q)[sizeof(void *) / 4] + q.third;)
CASE(distance, return (__UINTPTR_TYPE__)((struct pair *)w + 1) - (__UINTPTR_TYPE__)w;)
CASE(wrapped_index, w[1].whole = 1; w[sizeof(void *) == 4 ? 1 + (1ll << 32) * (x != 0) : 1].whole = 2; return w[1].whole;)
