#include "lzma.h"
#include "sample.h"

int main(void) {
  const lzma_check checks[] = {LZMA_CHECK_CRC32, LZMA_CHECK_SHA256, LZMA_CHECK_CRC64};
  size_t size = 1 << 19;
  unsigned char *text = sample_text(size), *packed = malloc(2 * size), *back = malloc(size);
  for (int i = 0; i < 3; i++) {
    size_t length = 0;
    int status = lzma_easy_buffer_encode(2 * i, checks[i], NULL, text, size, packed, &length, 2 * size);
    for (int round = 0; round < 8; round++) {
      uint64_t memory = UINT64_MAX;
      size_t read = 0, written = 0;
      status |= lzma_stream_buffer_decode(&memory, 0, NULL, packed, &read, length, back, &written, size);
    }
    printf("%d %zu %x %d\n", status, length, checksum(packed, length), memcmp(text, back, size));
  }
}
