// Decides which CPU code takes a number of one workload's requests: the default provider, or one of the candidates
// among Convoy's own. It takes no lock and reads no clock, and is all the routing that a host without a GPU needs.
#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <optional>
#include <span>

#include "core/engine/load.h"
#include "core/engine/outcome.h"
#include "core/engine/running_cost.h"
#include "core/engine/vector_code.h"

namespace convoy::engine {

class CpuChoice {
 public:
  enum class Health : std::uint8_t { kUntested, kSound, kBroken };

  struct Candidate {
    Candidate(const VectorCode& its_code, std::size_t its_cost) : code(its_code), start_up_cost(its_cost) {}

    const VectorCode& code;
    const std::size_t start_up_cost;
    std::atomic<Health> health{Health::kUntested};
  };

  // One run of a candidate at one of its speeds, or one call of the default provider.
  struct Route {
    Route(Candidate* its_candidate, std::size_t most_requests, Seconds declared);

    Seconds time_for_each_of(std::size_t at_hand) const { return cost.get() / real(std::min(at_hand, requests)); }

    // Of a thread's lone calls, one in 64 is timed and counted with care, and more if they are slow.
    bool is_sample(std::uint64_t call_number) const { return (call_number & sample_mask) == 0; }

    Candidate* const candidate;  // Null for the default provider.
    const std::size_t requests;
    const Seconds guess;
    const std::uint64_t sample_mask;
    alignas(64) mutable RunningCost cost;
    mutable std::atomic<Seconds> stale_at{0};
  };

  // How a load is best answered on the CPU.
  struct Plan {
    std::size_t batch;  // How many calls should wait for one another. If 1, none waits.
    Seconds per_request;
  };

  CpuChoice(const Workload& workload, std::span<const VectorCode* const> codes, std::optional<std::size_t> crossover);

  // A candidate waits until more requests have come than its start-up costs, unless the crossover is fixed.
  void note_arrivals(std::size_t requests);
  bool is_past_start_up() const { return arrivals_.load(kRelaxed) > longest_start_up_; }

  // The one rule: the least time for each request. A route that takes fewer than are at hand leaves the rest to the
  // next choice. The second never gives the default provider, and is null if there is nothing else.
  const Route& best_for(std::size_t at_hand) const;
  const Route* best_candidate_for(std::size_t at_hand) const;
  const Route& by_default() const { return by_default_; }
  std::size_t least_batch() const { return least_batch_; }

  Plan plan(const Load& load) const;

  void learn(const Route& route, Seconds time, Seconds now) const;

  // What to count for work that goes to the default provider, given why it uses no device.
  Reason why_by_default(Reason without_device) const;

 private:
  const bool is_measuring_;
  const std::size_t least_batch_;  // For a candidate, under a fixed crossover.
  const Route by_default_;
  std::list<Candidate> candidates_;
  std::list<Route> routes_;
  std::size_t longest_start_up_ = 0;
  std::atomic<std::size_t> arrivals_{0};  // Counts no further than the start-up needs.
};

}  // namespace convoy::engine
