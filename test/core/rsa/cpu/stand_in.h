// A stand-in for the functions of crypto_mb that Convoy calls, for processors that cannot run them. It computes with
// BIGNUM, repeats the library's quirks, and aborts where the library would silently go wrong. Its speed means nothing.
#pragma once

#include <cstddef>
#include <functional>

#include "core/base/bytes.h"

namespace convoy::test {

// Lets a test that links the stand-in watch and spoil its exponentiations. Numbers are little-endian.
struct LaneHooks {
  std::function<void(std::size_t lane, Bytes base, MutableBytes result)> on_power;
  unsigned status = 0;  // What each exponentiation returns.
};

inline LaneHooks& lane_hooks() {
  static LaneHooks& hooks = *new LaneHooks;
  return hooks;
}

}  // namespace convoy::test
