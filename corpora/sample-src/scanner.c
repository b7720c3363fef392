// A state machine that counts words, numbers and strings, and some recursive arithmetic.
struct Counts { unsigned words, numbers, strings, escapes; };
enum State { BETWEEN, WORD, NUMBER, STRING, ESCAPE };

void scan(const char *text, struct Counts *counts) {
  enum State state = BETWEEN;
  for (char c; (c = *text); text++) {
    _Bool digit = c >= '0' && c <= '9', letter = (c >= 'a' && c <= 'z') || c == '_';
    switch (state) {
    case BETWEEN:
      if (letter) state = WORD, counts->words++;
      else if (digit) state = NUMBER, counts->numbers++;
      else if (c == '"') state = STRING, counts->strings++;
      break;
    case WORD: if (!letter && !digit) state = BETWEEN; break;
    case NUMBER: if (!digit && c != '.') state = BETWEEN; break;
    case STRING: state = c == '\\' ? ESCAPE : c == '"' ? BETWEEN : STRING; break;
    case ESCAPE: state = STRING, counts->escapes++; break;
    }
  }
}

// The second test of `status` is decided on two of the three ways to it.
int parse_number(const char *text, unsigned *number) {
  int status;
  if (!*text) status = -1;
  else if (*text < '0' || *text > '9') status = -2, *number = 0;
  else for (status = 0, *number = 0; *text >= '0' && *text <= '9'; status++) *number = *number * 10 + *text++ - '0';
  if (status < 0) return 0;
  return status + parse_number(text + (*text == ','), number + 1);
}

unsigned gcd(unsigned a, unsigned b) { return b ? gcd(b, a % b) : a; }
unsigned hash(const char *text) { return *text ? hash(text + 1) * 31 + *text : 7; }
unsigned top_bit(unsigned n) { return n > 1 ? top_bit(n / 2) << 1 : 1; }

unsigned scan_demo(void) {
  const char *text = "let rate_2 = 3.14 + \"a \\\"b\\\"\" x 42";
  struct Counts counts = {0};
  unsigned numbers[4] = {0};
  scan(text, &counts);
  unsigned digits = parse_number("84,126,9", numbers);
  return hash(text) % 1000 + counts.words * counts.numbers + counts.strings + counts.escapes + digits +
         gcd(numbers[0], numbers[1]) + top_bit(1000);
}
