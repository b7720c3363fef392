// Finding things: by halving, by hashing, in a table, in a deque and in an optional.
#include "harness.hpp"

#include <deque>
#include <optional>
#include <unordered_map>

using std::vector;

int find_all(const vector<int> &sorted, const vector<int> &keys) {
    int total = 0;
    for (int key : keys)
        for (int low = 0, high = sorted.size() - 1; low <= high;) {
            int middle = (low + high) / 2;
            if (sorted[middle] == key) {
                total += middle;
                break;
            }
            if (sorted[middle] < key)
                low = middle + 1;
            else
                high = middle - 1;
        }
    return total;
}

size_t tally_bytes(const vector<int> &values) {
    std::unordered_map<int, int> counts;
    for (int value : values)
        counts[value & 255]++;
    return counts.size();
}

int lowest_bits(const vector<uint32_t> &words) {
    static const int places[32] = {0, 1, 28, 2, 29, 14, 24, 3, 30, 22, 20, 15, 25, 17, 4, 8,
                                   31, 27, 13, 23, 21, 19, 16, 7, 26, 12, 18, 6, 11, 5, 10, 9};
    int total = 0;
    for (uint32_t word : words)
        total += places[(word & -word) * 0x077cb531 >> 27];
    return total;
}

int sum_by_index(const std::deque<int> &queue) {
    int total = 0;
    for (size_t i = 0; i < queue.size(); i++)
        total += queue[i];
    return total;
}

int sum_or_one(const vector<std::optional<int>> &readings) {
    int total = 0;
    for (const auto &reading : readings)
        total += reading.value_or(1);
    return total;
}

static void kernels(const Data &d, Data &o) {
    std::deque<int> queue(d.ints.begin(), d.ints.end());
    auto readings = tabulate([&](int i) { return d.bytes[i] > 50 ? std::optional(d.ints[i]) : std::nullopt; });
    BENCH(find_all, d.sorted, d.ints);
    BENCH(tally_bytes, d.ints);
    BENCH(lowest_bits, d.words);
    BENCH(sum_by_index, queue);
    BENCH(sum_or_one, readings);
}
