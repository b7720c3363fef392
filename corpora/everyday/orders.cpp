// Minima and maxima that return references, and an output iterator.
#include "harness.hpp"

#include <algorithm>

using std::vector;

void max_of_three(vector<int> &out, const vector<int> &a, const vector<int> &b) {
    for (size_t i = 0; i < out.size(); i++)
        out[i] = std::max({a[i], b[i], 0});
}

size_t greatest_tuple(const vector<int> &a, const vector<int> &b) {
    std::tuple<int, int, size_t> best{};
    for (size_t i = 0; i < a.size(); i++)
        best = std::max(best, std::tuple(a[i], b[i], i));
    return std::get<2>(best);
}

size_t intersect(const vector<int> &v) {
    vector<int> common;
    std::set_intersection(v.begin(), v.begin() + 1500, v.begin() + 500, v.end(), std::back_inserter(common));
    return common.size();
}

static void kernels(const Data &d, Data &o) {
    BENCH(max_of_three, o.ints, d.ints, d.ints2);
    BENCH(greatest_tuple, d.ints, d.ints2);
    BENCH(intersect, d.sorted);
}
