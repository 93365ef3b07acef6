#include "core/engine/cpu_choice.h"

#include <algorithm>
#include <bit>

namespace convoy::engine {

CpuChoice::Route::Route(Candidate* its_candidate, std::size_t most_requests, Seconds declared)
    : candidate(its_candidate),
      requests(most_requests),
      guess(declared),
      sample_mask(std::bit_floor(static_cast<std::uint64_t>(std::clamp(0.5e-3 / guess, 1.0, 64.0))) - 1),
      cost(guess) {}

CpuChoice::CpuChoice(const Workload& workload, std::span<const VectorCode* const> codes,
                     std::optional<std::size_t> crossover)
    : is_measuring_(!crossover),
      least_batch_(workload.traits().ignores_crossover ? 1 : crossover.value_or(1)),
      by_default_(nullptr, 1, workload.traits().cpu_seconds) {
  for (const VectorCode* code : codes) {
    const std::vector<VectorCode::Speed> speeds = code->speeds(workload);
    if (speeds.empty()) continue;
    const std::size_t start_up_cost = is_measuring_ ? code->start_up_cost(workload) : 0;
    longest_start_up_ = std::max(longest_start_up_, start_up_cost);
    Candidate& candidate = candidates_.emplace_back(*code, start_up_cost);
    for (const auto& [requests, speed_up] : speeds) {
      routes_.emplace_back(&candidate, requests, by_default_.guess * real(requests) / speed_up);
    }
  }
}

void CpuChoice::note_arrivals(std::size_t requests) {
  if (!is_past_start_up()) arrivals_.fetch_add(requests, kRelaxed);
}

// A candidate that is still waiting is not replaced by a slower one, which would only add a start-up of its own.
const CpuChoice::Route* CpuChoice::best_candidate_for(std::size_t at_hand) const {
  const Route* best = nullptr;
  Seconds least = kForever;
  for (const Route& route : routes_) {
    const Seconds time = route.time_for_each_of(at_hand);
    if (time >= least || route.candidate->health.load(kRelaxed) == Health::kBroken) continue;
    best = &route;
    least = time;
  }
  const bool is_waiting = best && is_measuring_ && arrivals_.load(kRelaxed) <= best->candidate->start_up_cost;
  return is_waiting ? nullptr : best;
}

const CpuChoice::Route& CpuChoice::best_for(std::size_t at_hand) const {
  const Route* own = at_hand < least_batch_ ? nullptr : best_candidate_for(at_hand);
  return own && (!is_measuring_ || own->time_for_each_of(at_hand) < by_default_.cost.get()) ? *own : by_default_;
}

// Each core gathers a batch of its own, since a larger one would leave other cores idle.
CpuChoice::Plan CpuChoice::plan(const Load& load) const {
  const Plan alone{1, best_for(1).cost.get()};
  if (load.requests < std::max<std::size_t>(least_batch_, 2)) return alone;
  const std::size_t at_hand = std::max(load.requests / load.cores, least_batch_);
  const Route& route = best_for(at_hand);
  const Plan together{std::max(std::min(at_hand, route.requests), least_batch_),
                      route.time_for_each_of(at_hand) + load.hand_off + load.more_on_cpu};
  return route.candidate && (least_batch_ > 1 || together.per_request * kMargin < alone.per_request) ? together : alone;
}

// A candidate's route that has not run lately is priced from this one, by their declared speeds. So the guesses follow
// the machine, and a route that lost through bad luck is tried again, for about a hundredth of the time.
void CpuChoice::learn(const Route& route, Seconds time, Seconds now) const {
  route.cost.learn(time);
  const Seconds cost = route.cost.get();
  route.stale_at.store(now + std::clamp(2000 * time, 0.25, 30.0), kRelaxed);
  for (const Route& other : routes_) {
    if (now >= other.stale_at.load(kRelaxed)) other.cost.start_again(other.guess * cost / route.guess);
  }
}

// Where there is a candidate, the cause is that too little came for it.
Reason CpuChoice::why_by_default(Reason without_device) const {
  if (candidates_.empty() || without_device == Reason::kSharedLoad) return without_device;
  const auto is_broken = [](const Candidate& candidate) { return candidate.health.load(kRelaxed) == Health::kBroken; };
  return std::ranges::any_of(candidates_, is_broken) ? Reason::kFault : Reason::kBelowCrossover;
}

}  // namespace convoy::engine
