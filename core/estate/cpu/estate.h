// ESTATE on the host. Time and addresses depend on lengths only, never on a key, a message or a verdict.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/estate/message.h"

namespace convoy::estate {

// This many neighbours with the same lengths run side by side, several times faster.
inline constexpr std::size_t kWideLanes = 8;

// Seals or opens with the fastest code that this CPU runs. Sets each message's verdict to 1, or to 0 if it was opened
// and is not genuine, and then its output is zeros. Ends by wiping the stack, so long spans are cheaper.
void crypt(Job job, std::span<const Message> messages, std::uint8_t* verdicts);

}  // namespace convoy::estate
