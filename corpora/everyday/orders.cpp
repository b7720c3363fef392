// Minima and maxima that return references, an output iterator, and numerics.
#include "harness.hpp"

#include <algorithm>
#include <cmath>
#include <random>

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

void sort_pairs(vector<int> &a, vector<int> &b) {
    for (size_t i = 0; i < a.size(); i++)
        std::tie(a[i], b[i]) = std::pair<int, int>(std::minmax(a[i], b[i]));
}

void distances(vector<float> &out, const vector<float> &x, const vector<float> &y) {
    for (size_t i = 0; i < out.size(); i++)
        out[i] = std::sqrt(std::pow(x[i], 2) + std::pow(y[i], 2));
}

double random_reals(int seed) {
    std::mt19937 generator(seed);
    std::uniform_real_distribution<float> unit(0, 1);
    double total = 0;
    for (int i = 0; i < 1000; i++)
        total += unit(generator);
    return total;
}

static void kernels(const Data &d, Data &o) {
    BENCH(max_of_three, o.ints, d.ints, d.ints2);
    BENCH(greatest_tuple, d.ints, d.ints2);
    BENCH(intersect, d.sorted);
    BENCH(sort_pairs, o.ints, o.ints2);
    BENCH(distances, o.floats, d.floats, d.floats2);
    BENCH(random_reals, 1);
}
