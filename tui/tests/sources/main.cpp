// Exceptions, destructors and virtual calls that pass through inlined functions.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct Trace {
  const char *name;
  ~Trace() { std::printf("leaving %s\n", name); }
};

struct Shape {
  virtual ~Shape() = default;
  virtual int area() const = 0;
};

struct Square : Shape {
  int side;
  explicit Square(int side) : side(side) {}
  int area() const override { return side * side; }
};

__attribute__((noinline)) void fail(int code) {
  if (code == 1) throw std::runtime_error("one");
  if (code == 2) throw code;
  if (code == 3) throw 3.5;
}

static inline int innermost(int code) {
  Trace trace{"innermost"};
  fail(code);
  return code + 10;
}

static inline int catches_numbers(int code) {
  Trace trace{"catches_numbers"};
  try {
    return innermost(code);
  } catch (int number) {
    return -number;
  }
}

int main(int count, char **) {
  std::map<std::string, int> results;
  std::vector<std::unique_ptr<Shape>> shapes;
  for (int code = count - 1; code < 5; code++) {
    int progress = code;
    try {
      shapes.push_back(std::make_unique<Square>(code));
      progress += 100;
      results["code " + std::to_string(code)] = catches_numbers(code) + shapes.back()->area();
    } catch (const std::exception &error) {
      results[error.what()] = progress;
    } catch (...) {
      results["other"] = progress;
    }
  }
  for (auto &[name, result] : results) std::printf("%s: %d\n", name.c_str(), result);
}
