// All that the engine needs from the operating system: clocks, cores, threads and sleeping. The
// simulation in test/core/engine links the engine with another implementation of this file.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>

namespace convoy::engine {

inline constexpr auto kRelaxed = std::memory_order_relaxed;

// A duration, or a moment on the steady clock.
using Seconds = double;
inline constexpr Seconds kForever = std::numeric_limits<Seconds>::infinity();

Seconds now();
Seconds thread_cpu_time();  // Unlike `now`, a system call.

// How many cores this process may keep busy, by its affinity and its control group's quota.
std::size_t available_cores();
unsigned current_core();

// A thread that takes none of the application's signals. Unless it is joined, it runs on after this object.
class Thread {
 public:
  static constexpr const char* kName = "convoy";

  // While this lives, such a thread has another name, so that neither it nor one that it starts is taken for Convoy's.
  // It is for running the application's code, and does nothing on the application's own threads.
  struct Lent {
    Lent();
    Lent(const Lent&) = delete;
    ~Lent();  // NOLINT(performance-trivially-destructible): only the simulation's is.
  };

  // Throws std::system_error if the process may start no thread.
  explicit Thread(std::function<void()> body);
  Thread(Thread&& other) noexcept;
  ~Thread();

  void join();

 private:
  struct Handle;
  std::unique_ptr<Handle> handle_;
};

// Sleeps while the word has the expected value, but not past `until`. May return early.
using Futex = std::atomic<std::uint32_t>;
void sleep_on(Futex& word, std::uint32_t expected, Seconds until = kForever);
void wake_sleepers(Futex& word, int most);

// Counts the calling thread among those that have asked, from 0.
unsigned thread_ordinal();

}  // namespace convoy::engine
