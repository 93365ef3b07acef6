// Another process that owns the devices, as its client's engine sees it. No thread serves it here: each caller sends
// its own requests and reads its own answer.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/engine/offer.h"
#include "core/engine/workload.h"

namespace convoy::engine {

class Call;

// A call that is with the service. It is over once the call has its results and outcomes, which is by the deadline at
// the latest. Destroying it sooner withdraws the call. In the child of a fork, it may only be destroyed.
class Exchange {
 public:
  virtual ~Exchange() = default;

  // Blocks until it is over.
  virtual void finish() noexcept = 0;

  // Returns whether it is over.
  virtual bool try_finish() noexcept = 0;

  // One of these is readable when `try_finish` is due. Only for a call that `waits_on_descriptors`.
  using Descriptors = std::array<int, 2>;
  virtual Descriptors descriptors() noexcept = 0;
};

// Thread-safe, and never waits for the service.
class Service {
 public:
  virtual ~Service() = default;

  // Reports the demand, and returns the offer that an earlier report brought.
  virtual Offer consult(const Workload& workload, const Demand& demand) = 0;

  // The most in one call.
  virtual std::size_t most_requests(const Workload& workload) const = 0;

  // Null if the call could not be sent, and its outcomes then say why. The call must outlive the exchange.
  virtual std::unique_ptr<Exchange> send(const Workload& workload, Call& call) = 0;

  // Has the service wipe its copy of a key.
  virtual void forget_key(std::uint64_t serial) noexcept = 0;
};

}  // namespace convoy::engine
