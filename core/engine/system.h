// All that the engine needs from the operating system: clocks and sleeping. The simulation in test/core/engine links
// the engine with another implementation of this file.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace convoy::engine {

inline constexpr auto kRelaxed = std::memory_order_relaxed;

// A duration, or a moment on the steady clock.
using Seconds = double;
inline constexpr Seconds kForever = std::numeric_limits<Seconds>::infinity();

Seconds now();
Seconds thread_cpu_time();  // Unlike `now`, a system call.

unsigned current_core();

// Sleeps while the word has the expected value, but not past `until`. May return early.
using Futex = std::atomic<std::uint32_t>;
void sleep_on(Futex& word, std::uint32_t expected, Seconds until = kForever);
void wake_sleepers(Futex& word, int most);

}  // namespace convoy::engine
