#include "pcre2.h"
#include "sample.h"

int main(void) {
  const char *patterns[] = {"\\b(\\w)\\w*\\1\\b", "(?i)[A-F]{2}\\p{Ll}+ (?=[n-z])", "(?<=a )(ab|cd|[x-z]+)+?\\s",
                            "(?<word>\\w{3,5}) (?>\\w+ ){1,3}\\k<word>", "(unclosed"};
  PCRE2_SIZE size = 1 << 20, place;
  unsigned char *text = sample_text(size), *result = malloc(4 * size);
  pcre2_match_data *found = pcre2_match_data_create(8, NULL);
  for (int i = 0, error, room[4096]; i < 5; i++) {
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)patterns[i], PCRE2_ZERO_TERMINATED, PCRE2_UTF, &error, &place, NULL);
    if (!code) {
      pcre2_get_error_message(error, result, size);
      printf("%s at %zu\n", result, place);
      continue;
    }
    PCRE2_SIZE length = 4 * size;
    int count = pcre2_substitute(code, text, size, 0, PCRE2_SUBSTITUTE_GLOBAL, found, NULL, (PCRE2_SPTR) "<$0>", 4, result, &length);
    unsigned sum = checksum(result, length);
    for (PCRE2_SIZE at = 0; at < size; at += 256)
      sum = sum * 31 + pcre2_dfa_match(code, text + at, 256, 0, 0, found, NULL, room, 4096);
    printf("%d %x\n", count, sum);
  }
}
