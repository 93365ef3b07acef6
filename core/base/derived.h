// A value that is worked out from a key on first use, and shared by the threads that use the key.
#pragma once

#include <memory>

#include "core/base/lasting.h"

namespace convoy {

// Takes no lock, so a fork cannot leave one held.
template <class Value>
class Derived {
 public:
  Derived() = default;
  Derived(const Derived&) = delete;
  ~Derived() { reset(); }

  template <class Derive>
  const Value& get(const Derive& derive) const {
    return value_.get(derive);
  }

  // Not while another thread uses the value.
  void reset() { value_.reset(); }

 private:
  mutable Lasting<Value> value_;
};

}  // namespace convoy
