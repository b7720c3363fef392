// Bit tricks, transforms and recurrences that are written out by hand.
#include "harness.h"

#include <ctype.h>
#include <math.h>

int count_in_fields(const uint64_t *words, int n) {
    int total = 0;
    for (int i = 0; i < n; i++) {
        uint64_t x = words[i];
        x -= x >> 1 & 0x5555555555555555;
        x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
        total += ((x + (x >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
    }
    return total;
}

void mirror_bytes(uint8_t *bytes, int n) {
    for (int i = 0; i < n; i++) {
        uint8_t b = bytes[i] >> 4 | bytes[i] << 4;
        b = (b & 0xcc) >> 2 | (b & 0x33) << 2;
        bytes[i] = (b & 0xaa) >> 1 | (b & 0x55) << 1;
    }
}

int check_digit(const char *digits, int n) {
    int total = 0;
    for (int i = n - 1, doubles = 0; i >= 0; i--, doubles = !doubles) {
        int digit = digits[i] & 15;
        if (doubles && (digit *= 2) > 9)
            digit -= 9;
        total += digit;
    }
    return total % 10;
}

void shift_number(uint64_t *limbs, int n, int by) {
    for (int i = n - 1; i > 0; i--)
        limbs[i] = limbs[i] << by | limbs[i - 1] >> (64 - by);
    limbs[0] = limbs[0] << by | 1;
}

void hadamard(int *out, const int16_t *in, int n) {
    for (; n >= 16; n -= 16, out += 16, in += 16) {
        int rows[16];
        for (int i = 0; i < 16; i += 4) {
            int a = in[i] + in[i + 2], b = in[i + 1] + in[i + 3], c = in[i] - in[i + 2], d = in[i + 1] - in[i + 3];
            rows[i] = a + b, rows[i + 1] = c + d, rows[i + 2] = c - d, rows[i + 3] = a - b;
        }
        for (int i = 0; i < 4; i++) {
            int a = rows[i] + rows[8 + i], b = rows[4 + i] + rows[12 + i];
            int c = rows[i] - rows[8 + i], d = rows[4 + i] - rows[12 + i];
            out[i] = a + b, out[4 + i] = c + d, out[8 + i] = c - d, out[12 + i] = a - b;
        }
    }
}

void sweep_forward(double *factors, double *x, const double *lower, const double *diagonal, int n) {
    factors[0] = x[0] = 0.1;
    for (int i = 1; i < n; i++) {
        double scale = 1 / (4 + diagonal[i] - lower[i] * factors[i - 1]);
        factors[i] = lower[i] * scale;
        x[i] = (diagonal[i] - lower[i] * x[i - 1]) * scale;
    }
}

void bell_curve(double *out, const double *x, int n) {
    for (int i = 0; i < n; i++)
        out[i] = 1 / (1 + pow(x[i], 2));
}

int percent_encode(uint8_t *out, const char *text, int n) {
    uint8_t *end = out;
    for (int i = 0; i < n; i++) {
        unsigned char c = text[i];
        if (isalnum(c) || strchr("-_.~", c))
            *end++ = c;
        else
            *end++ = '%', *end++ = "0123456789ABCDEF"[c >> 4], *end++ = "0123456789ABCDEF"[c & 15];
    }
    return end - out;
}

int count_matches(const char *text, const char *wanted) {
    int count = 0;
    for (; *text; text++) {
        int length = 0;
        while (wanted[length] && text[length] == wanted[length])
            length++;
        count += !wanted[length];
    }
    return count;
}

uint16_t crc16(const uint8_t *bytes, int n) {
    uint16_t crc = 0xffff;
    while (n--) {
        crc ^= *bytes++ << 8;
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1;
    }
    return crc;
}

static void swap_bytes(char *a, char *b, size_t size) {
    while (size--) {
        char kept = *a;
        *a++ = *b;
        *b++ = kept;
    }
}

void reverse_by_bytes(uint64_t *items, int n) {
    for (int i = 0, j = n - 1; i < j; i++, j--)
        swap_bytes((char *)&items[i], (char *)&items[j], sizeof *items);
}

static void kernels(void) {
    BENCH(count_in_fields, in.longs, N);
    BENCH_VOID(mirror_bytes, out.bytes, N);
    BENCH(check_digit, in.numbers, 2000);
    BENCH_VOID(shift_number, out.longs, N, 7);
    BENCH_VOID(hadamard, out.ints, in.shorts, N);
    BENCH_VOID(sweep_forward, out.doubles, out.doubles2, in.doubles, in.doubles2, N);
    BENCH_VOID(bell_curve, out.doubles, in.doubles, N);
    BENCH(percent_encode, out.bytes, in.prose, 600);
    BENCH(count_matches, in.prose, "mill");
    BENCH(crc16, in.bytes, 1000);
    BENCH_VOID(reverse_by_bytes, out.longs, N);
}
