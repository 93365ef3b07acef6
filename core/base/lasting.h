// Values that last until the process ends.
#pragma once

#include <atomic>
#include <memory>

namespace convoy {

// For a static whose first use may meet a fork. The compiler's own guard would stay locked in the child, so this takes
// no lock: threads that race each make a value, and one is kept. It is never destroyed, since workers outlive statics.
template <class Value>
class Lasting {
 public:
  template <class Make>
  const Value& get(const Make& make) {
    const Value* known = value_.load(std::memory_order_acquire);
    if (known) return *known;
    std::unique_ptr<const Value> made(new Value(make()));
    return value_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

  // Not while another thread uses the value.
  void reset() { delete value_.exchange(nullptr); }

 private:
  std::atomic<const Value*> value_{nullptr};
};

// For a static that is made at compile time, and that workers go on using while the process exits.
template <class Value>
union Undying {
  constexpr Undying() : value() {}
  ~Undying() {}

  Value value;
};

}  // namespace convoy
