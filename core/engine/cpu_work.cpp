#include "core/engine/cpu_work.h"

#include <algorithm>
#include <exception>
#include <new>

#include "core/base/cancellation.h"
#include "core/engine/parts.h"

namespace convoy::engine {

// The thread's scratch, or a new one if that is in use. It goes back with no secret and no key in it.
class CpuWork::Borrowed {
 public:
  Borrowed(SpareScratch& spare, bool is_secret)
      : spare_(spare), scratch_(spare.kept.exchange(nullptr)), is_secret_(is_secret) {
    if (!scratch_) scratch_ = new Scratch;
  }
  Borrowed(const Borrowed&) = delete;
  ~Borrowed() {
    if (is_secret_) scratch_->requests.wipe();
    scratch_->requests.clear();
    scratch_->items.clear();
    scratch_->indexes.clear();
    delete spare_.kept.exchange(scratch_);
  }

  Scratch& operator*() const { return *scratch_; }

 private:
  SpareScratch& spare_;
  Scratch* scratch_;
  const bool is_secret_;
};

void CpuWork::answer_alone(Task& task, const CpuChoice::Route& route, Reason reason) const {
  if (!route.candidate) return answer_by_default(task, 0, 1, reason);
  if (answer_in_one_run(task, 0, 1, route) > 0) parts_.counters.count_batch(state_.operation(), parts_.vector_route, 1);
}

// Under a fixed crossover, the range as a whole is what must reach it.
void CpuWork::answer_range(Task& task, std::size_t first, std::size_t end, Reason reason) const {
  std::size_t computed = 0;
  while (first < end) {
    const CpuChoice::Route* route = computed > 0 && !parts_.options.is_measuring()
                                        ? state_.cpu.best_candidate_for(end - first)
                                        : &state_.cpu.best_for(end - first);
    if (!route || !route->candidate) break;
    const std::size_t end_of_run = std::min(end, first + route->requests);
    computed += answer_in_one_run(task, std::exchange(first, end_of_run), end_of_run, *route);
  }
  if (computed > 0) parts_.counters.count_batch(state_.operation(), parts_.vector_route, computed);
  if (first < end) answer_by_default(task, first, end, state_.cpu.why_by_default(reason));
}

void CpuWork::answer_by_default(Task& task, std::size_t first, std::size_t end, Reason reason) const {
  const CpuChoice::Route& route = state_.cpu.by_default();
  bool is_sample = !Outcome(reason).is_final() && is_timed(route, end - first);
  const Stopwatch stopwatch(is_sample ? Timing::kWallClock : Timing::kNone);
  end - first == 1 ? task.compute(first) : task.compute_range(first, end);
  for (std::size_t index = first; is_sample && index < end; ++index) is_sample = task.was_typical(index);
  if (is_sample) state_.cpu.learn(route, stopwatch.read() / real(end - first), now());
  parts_.counters.count_calls(state_.operation(), reason, end - first);
}

std::size_t CpuWork::answer_in_one_run(Task& task, std::size_t first, std::size_t end,
                                       const CpuChoice::Route& route) const {
  const Borrowed borrowed(parts_.scratch.of_this_thread(), state_.workload.traits().secret);
  auto& [requests, items, indexes] = *borrowed;
  for (std::size_t index = first; index < end; ++index) {
    task.encode(index, requests) ? indexes.push_back(index)
                                 : answer_by_default(task, index, index + 1, Reason::kUnsupported);
  }
  if (indexes.empty()) return 0;
  for (std::size_t i = 0; i < indexes.size(); ++i) items.push_back(requests[i]);
  const Outcome batch = run(route, items);
  std::size_t decoded = 0;
  for (std::size_t i = 0; i < indexes.size(); ++i) {
    if (const Outcome outcome = outcome_of(items[i], batch); outcome.is_offloaded()) {
      task.decode(indexes[i], items[i]);
      ++decoded;
    } else {
      task.compute(indexes[i]);
      parts_.counters.count_calls(state_.operation(), outcome);
    }
  }
  if (decoded > 0) parts_.counters.count_calls(state_.operation(), batch, decoded);
  return batch.is_offloaded() ? items.size() : 0;
}

Outcome CpuWork::compute(std::span<Item> items) const {
  for (std::span rest = items; !rest.empty();) {
    const CpuChoice::Route* route = state_.cpu.best_candidate_for(rest.size());
    if (!route) return state_.cpu.why_by_default(Reason::kBelowCrossover);
    const std::span some = rest.first(std::min(rest.size(), route->requests));
    if (const Outcome outcome = run(*route, some); !outcome.is_offloaded()) return outcome;
    rest = rest.subspan(some.size());
  }
  parts_.counters.count_batch(state_.operation(), parts_.vector_route, items.size());
  return parts_.vector_route;
}

// Each caller who finds the code untested tests it, so that none waits for another.
Outcome CpuWork::run(const CpuChoice::Route& route, std::span<Item> items) const try {
  using Health = CpuChoice::Health;
  CpuChoice::Candidate& candidate = *route.candidate;
  if (Health seen = candidate.health; seen == Health::kUntested) {
    const CancellationDeferred deferred;
    candidate.code.self_test(state_.workload);
    candidate.health.compare_exchange_strong(seen, Health::kSound);
  }
  if (candidate.health != Health::kSound) return Reason::kFault;
  const bool is_sample = is_timed(route, items.size());
  const Stopwatch stopwatch(is_sample ? Timing::kWallClock : Timing::kNone);
  candidate.code.run(state_.workload, items);
  if (is_sample) state_.cpu.learn(route, stopwatch.read(), now());
  return parts_.vector_route;
} catch (const std::bad_alloc&) {
  return Reason::kNoResources;
} catch (const std::exception& error) {
  if (route.candidate->health.exchange(CpuChoice::Health::kBroken) == CpuChoice::Health::kBroken) return Reason::kFault;
  parts_.counters.count_faults(1, {"CPU code"}, error.what());
  parts_.counters.note_phase({"CPU code"}, Monitor::DevicePhase::kLost);
  parts_.options.say({"the vector code for ", state_.workload.traits().name, " is lost for good: ", error.what()});
  return Reason::kFault;
}

// A lone call does not even read the cost unless it must, since other cores write there.
bool CpuWork::is_timed(const CpuChoice::Route& route, std::size_t requests) const {
  if (!parts_.options.is_measuring()) return false;
  if (requests > 1 || route.is_sample(call_number_)) return true;
  return state_.lone_route.load(kRelaxed) != &route && !route.cost.is_settled();
}

}  // namespace convoy::engine
