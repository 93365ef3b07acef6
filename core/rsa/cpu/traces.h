// Removes what a computation on secrets leaves outside its own memory.
#pragma once

#include <cstddef>

namespace convoy::rsa {

// RSA's frames, below the function that holds the TraceWiper, fit in this.
inline constexpr std::size_t kWipedStackBytes = 6 << 10;

// On leaving its scope, wipes the stack that callees have used, and the registers. The work must be done in a
// function that is not inlined. Only x86-64 has its registers wiped.
struct TraceWiper {
  [[gnu::noinline]] ~TraceWiper();
};

}  // namespace convoy::rsa
