#include "provider/keymgmt/call_site.h"

#include <unwind.h>

#include <algorithm>
#include <span>

namespace convoy::provider {
namespace {

// By their DWARF numbers.
#if defined(__x86_64__)
constexpr std::array kPreservedRegisters = {3, 6, 12, 13, 14, 15};
#elif defined(__aarch64__)
constexpr std::array kPreservedRegisters = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29};
#else
constexpr std::array<int, 0> kPreservedRegisters = {};
#endif

// Not by memcpy, since a host's AddressSanitizer would object to reading the gaps between a frame's variables.
[[gnu::no_sanitize_address]] void copy_frame(std::span<const void*> to, const void* const volatile* from) {
  for (const void*& word : to) word = *from++;
}

struct Walk {
  CallSite site;
  _Unwind_Word frame_start = 0;  // The caller's stack pointer, once its frame has been found.
};

// The unwinder gives each frame's stack pointer as its CFA, so a frame ends where the next one starts.
// NOLINTBEGIN(performance-no-int-to-ptr): the unwinder gives addresses as integers.
_Unwind_Reason_Code visit(_Unwind_Context* frame, void* argument) {
  auto& [site, frame_start] = *static_cast<Walk*>(argument);
  if (frame_start != 0) {
    const auto rest = std::span(site.words).subspan(kPreservedRegisters.size());
    const std::size_t count = std::min<std::size_t>((_Unwind_GetCFA(frame) - frame_start) / sizeof(void*), rest.size());
    copy_frame(rest.first(count), reinterpret_cast<const void**>(frame_start));
    return _URC_END_OF_STACK;
  }
  if (_Unwind_GetIP(frame) == reinterpret_cast<_Unwind_Ptr>(site.address)) {
    std::ranges::transform(kPreservedRegisters, site.words.begin(),
                           [&](int number) { return reinterpret_cast<const void*>(_Unwind_GetGR(frame, number)); });
    frame_start = _Unwind_GetCFA(frame);
  }
  return _URC_NO_REASON;
}
// NOLINTEND(performance-no-int-to-ptr)

}  // namespace

CallSite CallSite::returning_to(const void* address) {
  Walk walk{{address}};
  _Unwind_Backtrace(visit, &walk);
  return walk.site;
}

std::optional<std::size_t> CallSite::place_of(const void* pointer) const {
  const std::size_t place = std::ranges::find(words, pointer) - words.begin();
  if (place >= kPreservedRegisters.size() && std::ranges::count(words, pointer) != 1) return std::nullopt;
  return place;
}

}  // namespace convoy::provider
