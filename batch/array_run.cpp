#include "batch/array_run.h"

#include <algorithm>
#include <exception>
#include <mutex>
#include <utility>

namespace convoy::batch {
namespace {

// The CPU takes about this much work at a time. It is also the least that pays for starting a thread.
constexpr Seconds kCpuSlice = 250e-6;

// How many items one thread packs for the devices before a second is worth starting.
constexpr std::size_t kItemsPerPacker = 8192;

// While one of a thread's pieces is on a device, the next is queued and a third is being packed.
constexpr std::size_t kPiecesInFlight = 3;

}  // namespace

void ArrayRun::run() {
  if (count_ == 0) return;
  std::mutex failure_mutex;
  std::exception_ptr failure;
  const auto work_or_fail = [&] {
    try {
      work();
    } catch (...) {
      taken_ = count_;
      const std::lock_guard lock(failure_mutex);
      failure = std::current_exception();
    }
  };

  const std::size_t helpers = team_size() - 1;
  std::vector<std::thread> team;
  team.reserve(helpers);
  try {
    while (team.size() < helpers) team.push_back(start_thread(work_or_fail));
  } catch (const std::exception&) {
    // A smaller team does the same work.
  }
  work_or_fail();
  for (std::thread& member : team) member.join();
  if (failure) std::rethrow_exception(failure);
}

Scheduler::Plan ArrayRun::plan() {
  if (!may_offload_) return {.reason = Reason::kDisabled};
  const Options& options = pool_.options();
  const bool is_small = options.crossover ? count_ < *options.crossover
                                          : count_ < 2 || lane_.cpu_cost * static_cast<double>(count_) < kCpuSlice / 2;
  if (is_small) return {};
  if (now() >= lane_.next_review) pool_.review(lane_);
  return pool_.plan(lane_, std::max<std::size_t>(remaining(), 1));
}

std::size_t ArrayRun::team_size() {
  const auto slices = static_cast<std::size_t>(lane_.cpu_cost * static_cast<double>(count_) / kCpuSlice);
  const std::size_t wanted = plan().cpu_helps ? slices : count_ / kItemsPerPacker;
  return std::clamp<std::size_t>(wanted, 1, std::min(pool_.options().cores, count_));
}

ArrayRun::Range ArrayRun::take(std::size_t most) {
  std::size_t first = taken_;
  while (!taken_.compare_exchange_weak(first, first + std::min(most, count_ - first))) {
  }
  return {first, first + std::min(most, count_ - first)};
}

void ArrayRun::work() {
  std::deque<Piece> in_flight;
  Piece spare;
  const auto receive_oldest = [&] {
    receive(in_flight.front());
    spare = std::move(in_flight.front());
    in_flight.pop_front();
  };
  while (remaining() > 0) {
    while (!in_flight.empty() && in_flight.front().call->is_woken()) receive_oldest();
    const Scheduler::Plan next = plan();
    if (next.piece > 0 && in_flight.size() < kPiecesInFlight) {
      if (send(take(next.piece), spare)) in_flight.push_back(std::exchange(spare, {}));
    } else if (!next.cpu_helps && !in_flight.empty()) {
      receive_oldest();
    } else {
      compute(take(std::max<std::size_t>(static_cast<std::size_t>(kCpuSlice / lane_.cpu_cost), 1)), next.reason);
    }
  }
  while (!in_flight.empty()) receive_oldest();
}

// Returns whether the piece is now in flight. If not, its items have been answered.
bool ArrayRun::send(Range range, Piece& piece) {
  if (!piece.call || piece.call->is_abandoned) piece.call = std::make_shared<BlockingCall>();
  piece.call->is_array_piece = true;
  piece.call->requests.clear();
  piece.indexes.clear();
  piece.indexes.reserve(range.end - range.first);
  for (std::size_t index = range.first; index < range.end; ++index) {
    if (task_.encode(index, piece.call->requests)) {
      if (piece.indexes.empty()) piece.call->requests.reserve_like_these(range.end - index);
      piece.indexes.push_back(index);
    } else {
      compute({index, index + 1}, Reason::kUnsupported);
    }
  }
  if (piece.indexes.empty()) return false;
  const auto refusal = pool_.submit(lane_, piece.call, now());
  if (!refusal) return true;
  for (const std::size_t index : piece.indexes) compute({index, index + 1}, *refusal);
  return false;
}

void ArrayRun::receive(Piece& piece) {
  Call& call = *piece.call;
  piece.call->wait();
  for (std::size_t first = 0, end = 0; first < piece.indexes.size(); first = end) {
    const Outcome outcome = call.outcomes[first];
    for (; end < piece.indexes.size() && call.outcomes[end] == outcome; ++end) {
      outcome.is_offloaded() ? task_.decode(piece.indexes[end], call.requests[end]) : task_.compute(piece.indexes[end]);
    }
    pool_.counters().count_calls(lane_.workload.traits().operation, outcome, end - first);
  }
  // A worker may hold the call for a moment yet. A key that lived on in it would miss the wipe that its owner asks for.
  if (!call.is_abandoned) call.requests.clear();
}

void ArrayRun::compute(Range range, Reason reason) {
  const std::size_t count = range.end - range.first;
  const bool is_typical =
      count > 0 && reason != Reason::kUnsupported && lane_.cpu_cost * static_cast<double>(count) > kCpuSlice / 8;
  const Seconds start = is_typical ? thread_cpu_time() : 0;
  task_.compute_range(range.first, range.end);
  if (is_typical) lane_.learn_cpu_cost((thread_cpu_time() - start) / static_cast<double>(count));
  pool_.counters().count_calls(lane_.workload.traits().operation, reason, count);
}

}  // namespace convoy::batch
