// Bodies on springs, with templates, destructors and an exception. It includes no header.
template <typename T> class Buffer {
  T *items;
  unsigned count;

public:
  struct OutOfRange { unsigned index; };
  explicit Buffer(unsigned count) : items(new T[count]()), count(count) {}
  Buffer(const Buffer &) = delete;
  ~Buffer() { delete[] items; }
  T *begin() { return items; }
  T *end() { return items + count; }
  T &at(unsigned index) {
    if (index >= count) throw OutOfRange{index};
    return items[index];
  }
};

struct Vec4 { double x, y, z, w; };
struct Body { Vec4 place, speed; };

// The four coordinates go round the loop side by side, so their phis become one vector.
void advance(Body &body, double step, int steps) {
  Vec4 p = body.place, v = body.speed;
  for (int i = 0; i < steps; i++) {
    v.x -= p.x * step, v.y -= p.y * step, v.z -= p.z * step, v.w -= p.w * step;
    p.x += v.x * step, p.y += v.y * step, p.z += v.z * step, p.w += v.w * step;
  }
  body.place = p, body.speed = v;
}

extern "C" unsigned orbits_demo() {
  Buffer<Body> bodies(12);
  double start = 1, reach = 0;
  for (Body &body : bodies) {
    body.place = {start, -start, 2, start / 2};
    advance(body, 1.0 / 64, 100 + int(start++));
  }
  try {
    for (unsigned i = 0;; i++) reach += bodies.at(i).place.x * bodies.at(i).place.x;
  } catch (Buffer<Body>::OutOfRange &stop) {
    return unsigned(reach * 1000) + stop.index;
  }
}
