#include "clipper2/clipper.h"
#include "sample.h"

using namespace Clipper2Lib;

static Paths64 scribbles(int count, int corners, int reach) {
  Paths64 paths(count);
  for (Path64 &path : paths) {
    int64_t x = next_random() % 100000, y = next_random() % 100000;
    for (int i = 0; i < corners; i++) {
      int64_t right = next_random() % reach, up = next_random() % reach;
      path.emplace_back(x + right, y + up);
    }
  }
  return paths;
}

static void show(const Paths64 &paths) {
  unsigned sum = 0;
  for (const Path64 &path : paths) sum = sum * 31 + checksum(path.data(), path.size() * sizeof(Point64));
  printf("%zu %.0f %x\n", paths.size(), Area(paths), sum);
}

int main() {
  Paths64 subject = scribbles(300, 16, 9000), clip = scribbles(4, 60, 90000);
  for (ClipType type : {ClipType::Intersection, ClipType::Union, ClipType::Difference, ClipType::Xor})
    show(BooleanOp(type, FillRule::EvenOdd, subject, clip));
  Paths64 islands = Union(subject, FillRule::NonZero);
  for (JoinType join : {JoinType::Round, JoinType::Miter})
    show(SimplifyPaths(InflatePaths(islands, 150, join, EndType::Polygon), 20));
  for (int64_t edge = 5000; edge < 50000; edge += 5000) show(RectClip(Rect64(edge, edge, 2 * edge, 90000), islands));
  int inside = 0;
  for (const Point64 &point : clip[0])
    for (const Path64 &island : islands) inside += PointInPolygon(point, island) == PointInPolygonResult::IsInside;
  printf("%d\n", inside);
}
