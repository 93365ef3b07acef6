// When to try again after a failure.
#pragma once

#include <algorithm>

#include "core/engine/system.h"

namespace convoy::engine {

// The pause doubles while the failures keep coming, and is short again after a good spell.
class Backoff {
 public:
  explicit Backoff(Seconds shortest) : shortest_(shortest) {}
  Backoff() = default;

  // Returns the time of the next try.
  Seconds after_failure(Seconds now) {
    pause_ = now < next_try_ + kLongest ? std::min(2 * pause_, kLongest) : shortest_;
    return next_try_ = now + pause_;
  }

 private:
  static constexpr Seconds kLongest = 60;

  Seconds shortest_ = 0.1;
  Seconds pause_ = 0;
  Seconds next_try_ = -kForever;
};

}  // namespace convoy::engine
