#include "cpu/estate/estate.h"

#include <algorithm>

#include "cpu/estate/implementations.h"

namespace convoy::estate {
namespace {

bool starts_with_full_lanes(std::span<const Message> messages) {
  return messages.size() >= kWideLanes && std::ranges::all_of(messages.first(kWideLanes), [&](const Message& message) {
           return have_same_lengths(message, messages[0]);
         });
}

}  // namespace

bool has_instructions_for(Variant variant) { return kAesNi.supports(variant); }

void crypt(Job job, std::span<const Message> messages, std::uint8_t* verdicts) {
  const bool in_hardware = has_instructions_for(job.variant);
  const Implementation& narrow = in_hardware ? kAesNi : kPortable;
  const Implementation& wide = in_hardware ? kWideAesNi : kWidePortable;
  while (!messages.empty()) {
    const Implementation& chosen = starts_with_full_lanes(messages) && wide.supports(job.variant) ? wide : narrow;
    chosen.run(job, messages.data(), verdicts);
    messages = messages.subspan(chosen.lanes);
    verdicts += chosen.lanes;
  }
}

}  // namespace convoy::estate
