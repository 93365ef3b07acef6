// Removes what a computation on secrets leaves outside its own memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/bytes.h"

namespace convoy {

// All that a callee need not preserve. It does nothing on other processors than x86-64.
void wipe_registers();

// On leaving its scope, wipes the registers, and so many bytes of the stack that callees have used. The work must be
// done in a function that is not inlined.
template <std::size_t kStackBytes>
struct TraceWiper {
  [[gnu::noinline]] ~TraceWiper() {
    wipe_registers();  // First, since a signal would save them on the stack.
    std::uint8_t stack[kStackBytes];
    wipe(stack);
  }
};

}  // namespace convoy
