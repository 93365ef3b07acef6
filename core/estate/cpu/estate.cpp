#include "core/estate/cpu/estate.h"

#include <algorithm>
#include <array>

#include "core/base/bytes.h"
#include "core/estate/cpu/implementations.h"

namespace convoy::estate {
namespace {

// How deep an implementation's frames may go, with a margin. Compilers spill keys and key stream all over them, so
// wiping the variables that hold those would not do.
constexpr std::size_t kNarrowStackBytes = 1536;
constexpr std::size_t kWideStackBytes = 8192;

template <std::size_t kBytes>
[[gnu::noinline]] void wipe_dead_stack() {
  std::array<std::uint8_t, kBytes> stack;
  wipe(stack);
}

bool starts_with_full_lanes(std::span<const Message> messages) {
  return messages.size() >= kWideLanes && std::ranges::all_of(messages.first(kWideLanes), [&](const Message& message) {
           return have_same_lengths(message, messages[0]);
         });
}

}  // namespace

void crypt(Job job, std::span<const Message> messages, std::uint8_t* verdicts) {
  const bool in_hardware = has_instructions_for(job.variant);
  const Implementation& narrow = in_hardware ? kAesNi : kPortable;
  const Implementation& wide = in_hardware ? kWideAesNi : kWidePortable;
  const bool may_go_wide = messages.size() >= kWideLanes;
  while (!messages.empty()) {
    const Implementation& chosen = starts_with_full_lanes(messages) && wide.supports(job.variant) ? wide : narrow;
    chosen.run(job, messages.data(), verdicts);
    messages = messages.subspan(chosen.lanes);
    verdicts += chosen.lanes;
  }
  may_go_wide ? wipe_dead_stack<kWideStackBytes>() : wipe_dead_stack<kNarrowStackBytes>();
}

}  // namespace convoy::estate
