// On Windows, each handler and cleanup is a funclet, and every call in one must name it.

void risky(int);
struct Guard {
    int id;
    ~Guard() { risky(-id); }
};

static void twice(int x) {
    Guard guard{x};
    risky(x + 1);
}

int handled(int *items, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) {
        try {
            Guard guard{i};
            twice(items[i]);
            sum += i;
        } catch (int code) {
            for (int j = 0; j < code; j++) items[j] = 0;
            twice(sum += code);
        } catch (...) {
            sum--;
        }
    }
    return sum;
}
