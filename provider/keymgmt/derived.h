// A value that is worked out from a key on first use, and shared by the threads that use the key.
#pragma once

#include <atomic>
#include <memory>

namespace convoy::provider {

// Takes no lock, so a fork cannot leave one held. Threads that race each do the work, and one result is kept.
template <class Value>
class Derived {
 public:
  Derived() = default;
  Derived(const Derived&) = delete;
  ~Derived() { reset(); }

  template <class Derive>
  const Value& get(const Derive& derive) const {
    const Value* known = value_.load(std::memory_order_acquire);
    if (known) return *known;
    auto made = std::make_unique<const Value>(derive());
    return value_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

  // Not while another thread uses the value. Returns whether there was one.
  bool reset() { return std::unique_ptr<const Value>(value_.exchange(nullptr)) != nullptr; }

 private:
  mutable std::atomic<const Value*> value_{nullptr};
};

}  // namespace convoy::provider
