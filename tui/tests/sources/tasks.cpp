// Coroutines of each kind: generators, tasks that hand over to each other, and ones that throw, escape or free themselves.
#include <coroutine>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <utility>

using std::coroutine_handle, std::suspend_always, std::suspend_never;

static int blocks;
struct Counted {
  static void *operator new(std::size_t size) { return blocks++, std::malloc(size); }
  static void operator delete(void *block) { blocks--, std::free(block); }
};
struct Loud {
  int id;
  ~Loud() { std::printf("drop %d\n", id); }
};

struct Numbers {
  struct promise_type : Counted {
    long value;
    Numbers get_return_object() { return {coroutine_handle<promise_type>::from_promise(*this)}; }
    suspend_always initial_suspend() { return {}; }
    suspend_always final_suspend() noexcept { return {}; }
    suspend_always yield_value(long next) { return value = next, suspend_always{}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  coroutine_handle<promise_type> handle;
  ~Numbers() { if (handle) handle.destroy(); }
  bool next() { return handle.resume(), !handle.done(); }
  long value() { return handle.promise().value; }
};

static Numbers squares(int count) {
  for (int i = 0; i < count; i++) co_yield i * i;
}

struct Wide { long parts[9]; };
static Numbers parts(Wide wide, int fails_at) {
  Loud loud{fails_at};
  alignas(64) long copies[9];
  for (int i = 0; i < 9; i++) copies[i] = 2 * wide.parts[i];
  for (long *at = copies; at < copies + 9; at++) {
    if (at - copies == fails_at) throw fails_at;
    volatile std::uintptr_t address = reinterpret_cast<std::uintptr_t>(copies);
    co_yield *at + (fails_at == 99 ? 0 : address % 16);
  }
}

struct Task {
  struct promise_type : Counted {
    long result;
    coroutine_handle<> waiter = std::noop_coroutine();
    struct Final : suspend_always {
      coroutine_handle<> await_suspend(coroutine_handle<promise_type> own) noexcept { return own.promise().waiter; }
    };
    Task get_return_object() { return Task{coroutine_handle<promise_type>::from_promise(*this)}; }
    suspend_always initial_suspend() { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_value(long value) { result = value; }
    void unhandled_exception() { result = -1; }
  };
  coroutine_handle<promise_type> handle;
  ~Task() { handle.destroy(); }
  bool await_ready() { return false; }
  coroutine_handle<> await_suspend(coroutine_handle<> waiter) { return handle.promise().waiter = waiter, handle; }
  long await_resume() { return handle.promise().result; }
};

static Task twice(long value) {
  if (value == 7) throw 0;
  co_return 2 * value;
}
static Task fibonacci(int n) { co_return n < 2 ? n : co_await fibonacci(n - 1) + co_await fibonacci(n - 2); }
// Without tail calls, this would overflow the stack.
static Task many() {
  long sum = co_await fibonacci(12);
  for (int i = 0; i < 500000; i++) sum += co_await twice(i);
  co_return sum;
}

struct Detached {
  struct promise_type : Counted {
    Detached get_return_object() { return {41}; }
    suspend_never initial_suspend() { return {}; }
    suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  int ticket;
};
static coroutine_handle<> parked;
struct Park {
  int how;
  bool await_ready() { return how == 0; }
  bool await_suspend(coroutine_handle<> own) {
    if (how == 3) throw 3;
    return parked = own, how == 1;
  }
  void await_resume() {}
};
static Detached wander(int steps) {
  Loud loud{100 + steps};
  for (int step = 0; step < steps; step++) {
    try { co_await Park{step % 4}; } catch (int how) { std::printf("caught %d\n", how); }
    std::printf("step %d\n", step);
  }
}

static coroutine_handle<Numbers::promise_type> kept;
__attribute__((noinline)) static void keep_unless(bool drops) {
  Numbers all = squares(5);
  if (!drops) kept = std::exchange(all.handle, nullptr);
}

int main(int count, char **) {
  long sum = 0;
  for (int round = 0; round < 3; round++)
    for (Numbers all = squares(9 + round); all.next();) sum += all.value();
  std::printf("%ld\n", sum);
  for (int fails_at : {99, 4, -2}) {
    Numbers all = parts({{1, 2, 3, 4, 5, 6, 7, 8, 9}}, fails_at);
    try {
      while (all.next() && (fails_at != -2 || all.value() < 6)) std::printf("%ld ", all.value());
    } catch (int at) { std::printf("threw at %d, done %d\n", at, all.handle.done()); }
  }
  {
    Task task = many();
    task.handle.resume();
    std::printf("%ld %d\n", task.await_resume(), task.handle.done());
  }
  std::printf("%d\n", wander(1).ticket + wander(6).ticket);
  parked.resume(), parked.resume();
  keep_unless(count > 1);
  for (Numbers all{kept}; all.next();) std::printf("%ld ", all.value());
  std::printf("%d blocks are left\n", blocks);
}
