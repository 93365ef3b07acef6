// What the engine needs from the operating system: clocks, cores, threads, and knowing of a fork.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <thread>

namespace convoy::batch {

// A duration, or a moment on the steady clock.
using Seconds = double;
inline constexpr Seconds kForever = std::numeric_limits<Seconds>::infinity();

Seconds now();
Seconds thread_cpu_time();

// How many cores this process may keep busy, by its affinity and its control group's quota.
std::size_t available_cores();

// Starts a thread that takes none of the application's signals. Throws std::system_error if that is not allowed.
std::thread start_thread(std::function<void()> body);

// Counts the calling thread among those that have asked, from 0.
unsigned thread_ordinal();

// Goes up in the child of each fork. An object from an earlier generation has lost its threads, and its locks may be
// held for ever.
unsigned process_generation();

}  // namespace convoy::batch
