// Filters over a small grey image, and the sample's main function.
int printf(const char *, ...);
unsigned scan_demo(void), orbits_demo(void), ledger_demo(void);

enum { WIDTH = 96, HEIGHT = 64, PIXELS = WIDTH * HEIGHT };
typedef unsigned char Pixel;

void brighten(Pixel *pixels, int count, int amount) {
  for (int i = 0; i < count; i++) {
    int lit = pixels[i] + amount;
    pixels[i] = lit > 255 ? 255 : lit;
  }
}

void blend(Pixel *out, const Pixel *front, const Pixel *back, int count, unsigned opacity) {
  for (int i = 0; i < count; i++) out[i] = (front[i] * opacity + back[i] * (256 - opacity)) >> 8;
}

void blur_rows(Pixel *restrict out, const Pixel *restrict in, int width, int height) {
  for (int y = 0; y < height; y++)
    for (int x = 1; x + 1 < width; x++) {
      const Pixel *at = in + y * width + x;
      out[y * width + x] = (at[-1] + 2 * at[0] + at[1]) / 4;
    }
}

unsigned squared_error(const Pixel *first, const Pixel *second, int count) {
  unsigned sum = 0;
  for (int i = 0; i < count; i++) sum += (first[i] - second[i]) * (first[i] - second[i]);
  return sum;
}

// Two pixels may share a bin, so this one cannot be vectorized.
void histogram(unsigned *bins, const Pixel *pixels, int count) {
  for (int i = 0; i < count; i++) bins[pixels[i] / 16]++;
}

// The pixels below the diagonal of a square: a loop with a closed form.
unsigned triangle_area(unsigned side) {
  unsigned area = 0;
  for (unsigned row = 0; row < side; row++) area += row;
  return area;
}

int main(void) {
  static Pixel noise[PIXELS], ramp[PIXELS], mixed[PIXELS], soft[PIXELS];
  static unsigned bins[16];
  for (unsigned i = 0; i < PIXELS; i++) noise[i] = i * 2654435761u >> 24, ramp[i] = i % WIDTH * 2;
  brighten(ramp, PIXELS, 80);
  blend(mixed, noise, ramp, PIXELS, 100);
  blur_rows(soft, mixed, WIDTH, HEIGHT);
  histogram(bins, soft, PIXELS);
  printf("image %u %u %u\n", squared_error(soft, mixed, PIXELS), bins[9], triangle_area(HEIGHT));
  printf("scanner %u\norbits %u\nledger %u\n", scan_demo(), orbits_demo(), ledger_demo());
}
