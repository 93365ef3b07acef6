// The ways in which a CPU can compute ESTATE. estate.h chooses among them, and tests try each.
#pragma once

#include "core/estate/cpu/estate.h"

namespace convoy::estate {

struct Implementation {
  const char* name;
  std::size_t lanes;  // How many messages `run` takes. They must all have the same lengths.
  bool (*supports)(Variant variant);
  void (*run)(Job job, const Message* messages, std::uint8_t* verdicts);  // Leaves secrets on the stack.
};

extern const Implementation kAesNi, kWideAesNi;
extern const Implementation kPortable, kWidePortable;
inline constexpr const Implementation* kImplementations[] = {&kAesNi, &kWideAesNi, &kPortable, &kWidePortable};

}  // namespace convoy::estate
