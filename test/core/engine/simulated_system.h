// core/engine/system.h on a simulated clock. Threads are fibres that take turns on one real thread, so the real engine
// runs on it unchanged, and always in the same order. Time passes only when a thread computes or sleeps.
#pragma once

#include <cstddef>

#include "core/engine/system.h"

namespace convoy::test::simulated {

// What it costs a core that a thread goes to sleep and is woken, and that it sets a timer for that.
inline constexpr engine::Seconds kContextSwitches = 5e-6;
inline constexpr engine::Seconds kTimer = 6e-6;

// These are for the test's own thread. `start` needs every earlier thread to have ended.
void start(std::size_t cores);
void run_for(engine::Seconds duration);
std::size_t thread_count();

// These are for simulated threads. Computing takes a core, for which the thread may have to queue.
void compute_for(engine::Seconds duration);
void sleep_for(engine::Seconds duration);

}  // namespace convoy::test::simulated
