#include "core/engine/array_run.h"

#include <algorithm>
#include <list>
#include <utility>

#include "core/base/cores.h"
#include "core/base/team.h"

namespace convoy::engine {

// While one of a thread's pieces is on a device, the next is queued and a third is being packed. The service's
// pieces are much smaller.
constexpr std::size_t kPiecesInFlight = 3;
constexpr std::size_t kPiecesWithService = 16;

void ArrayRun::run() {
  state_.cpu.note_arrivals(count_);
  const PieceRoute route = ask_policy();
  if (count_ == 1 && route.for_devices == 0) {
    take(1);
    return cpu_.answer_alone(task_, state_.cpu.best_for(1), state_.cpu.why_by_default(route.reason));
  }
  const std::size_t size = pool_.service() && !route.cpu_helps ? 1 : state_.team_size(count_, route.cpu_helps);
  if (size == 1) return work();
  run_team(parts_.options.cores > 0 ? size : std::min(size, cores_within_reach()), [&] {
    try {
      work();
    } catch (...) {
      taken_ = count_;
      throw;
    }
  });
}

PieceRoute ArrayRun::ask_policy() {
  const OffloadState& offload = state_.offload;
  if (!offload.may_leave_cpu) return {.reason = offload.refusal};
  if (OffloadPolicy::is_too_short_for_devices(state_, count_)) return {};
  if (now() >= offload.next_review) pool_.review(state_, state_.load_of_array(count_));
  if (!offload.has_device && !offload.uses_devices) return {.reason = offload.refusal};
  return pool_.route_piece(state_, std::max<std::size_t>(remaining(), 1), unsent_);
}

ArrayRun::Range ArrayRun::take(std::size_t most) {
  std::size_t first = taken_;
  while (!taken_.compare_exchange_weak(first, first + std::min(most, count_ - first))) {
  }
  const Range range{first, first + std::min(most, count_ - first)};
  state_.concurrency.of_this_thread().arrive(range.size());
  return range;
}

void ArrayRun::work() {
  const std::size_t most_in_flight = pool_.service() ? kPiecesWithService : kPiecesInFlight;
  std::list<Piece> in_flight;
  Piece spare;
  const auto receive_oldest = [&] {
    receive(in_flight.front());
    spare = std::move(in_flight.front());
    in_flight.pop_front();
  };
  while (remaining() > 0) {
    if (!in_flight.empty() && in_flight.front().is_answered()) receive_oldest();
    const PieceRoute route = ask_policy();
    if (route.for_devices > 0 && in_flight.size() < most_in_flight) {
      if (send_to_devices(take(route.for_devices), spare)) in_flight.push_back(std::exchange(spare, {}));
    } else if (!route.cpu_helps && !in_flight.empty()) {
      receive_oldest();
    } else {
      compute_next(route.reason);
    }
  }
  while (!in_flight.empty()) receive_oldest();
}

// Returns whether the piece is now in flight. If not, its items have been answered.
bool ArrayRun::send_to_devices(Range range, Piece& piece) {
  unsent_ += range.size();
  const bool has_requests = encode(range, piece);
  const bool is_in_flight = has_requests && submit(piece);
  unsent_ -= range.size();
  if (has_requests && !is_in_flight) decode(piece);
  return is_in_flight;
}

// Returns whether it was taken. If not, its outcomes say why.
bool ArrayRun::submit(Piece& piece) {
  if (Service* service = pool_.service()) {
    piece.exchange = service->send(state_.workload, *piece.call);
    if (piece.exchange) unsent_ += piece.indexes.size();
    return piece.exchange != nullptr;
  }
  const auto refusal = pool_.submit(state_, piece.call, now());
  if (refusal) piece.call->outcomes.assign(piece.indexes.size(), *refusal);
  return !refusal;
}

void ArrayRun::receive(Piece& piece) {
  if (piece.exchange) {
    piece.call->wait_for(std::move(piece.exchange));
    unsent_ -= piece.indexes.size();
  } else if (pool_.await(*piece.call)) {
    piece.call->wait();
  } else {
    piece.call = std::make_shared<BlockingCall>();  // A worker may yet answer the old one.
    piece.call->outcomes.assign(piece.indexes.size(), Reason::kOverloaded);
  }
  decode(piece);
}

// Takes whole runs of the best code, and no fewer items than a fixed crossover asks for.
void ArrayRun::compute_next(Reason reason) {
  const CpuChoice::Route& route = state_.cpu.best_for(count_);
  const std::size_t runs = std::max<std::size_t>(static_cast<std::size_t>(kCpuSlice / route.cost.get()), 1);
  const Range range = take(std::max(runs * route.requests, route.candidate ? state_.cpu.least_batch() : 1));
  cpu_.answer_range(task_, range.first, range.end, reason);
}

// Answers at once what cannot be encoded. Returns whether anything could.
bool ArrayRun::encode(Range range, Piece& piece) {
  const Seconds start = now();
  if (!piece.call || piece.call->is_abandoned) piece.call = std::make_shared<BlockingCall>();
  RequestBuffer& requests = piece.call->requests;
  piece.call->is_array_piece = true;
  piece.indexes.clear();
  piece.indexes.reserve(range.size());
  for (std::size_t index = range.first; index < range.end; ++index) {
    if (task_.encode(index, requests)) {
      if (piece.indexes.empty()) requests.reserve_like_these(range.end - index);
      piece.indexes.push_back(index);
    } else {
      cpu_.answer_by_default(task_, index, index + 1, Reason::kUnsupported);
    }
  }
  piece.packing_time = piece.indexes.size() == range.size() ? now() - start : kForever;
  return !piece.indexes.empty();
}

// The CPU answers what has been handed back. Leaves the piece empty, unless a device may still write to it.
void ArrayRun::decode(Piece& piece) {
  constexpr std::size_t kFewestToTime = 16;
  const Seconds start = now();
  Call& call = *piece.call;
  const std::size_t count = piece.indexes.size();
  for (std::size_t first = 0, end = 0; first < count; first = end) {
    const Outcome outcome = call.outcomes[first];
    const std::size_t start_index = piece.indexes[first];
    while (end < count && call.outcomes[end] == outcome && piece.indexes[end] - start_index == end - first) ++end;
    if (outcome.is_offloaded()) {
      for (std::size_t i = first; i < end; ++i) task_.decode(piece.indexes[i], call.requests[i]);
      parts_.counters.count_calls(state_.operation(), outcome, end - first);
      continue;
    }
    const std::size_t end_index = start_index + (end - first);
    outcome.is_final() ? cpu_.answer_by_default(task_, start_index, end_index, outcome.reason())
                       : cpu_.answer_range(task_, start_index, end_index, outcome.reason());
    piece.packing_time = kForever;
  }
  if (count >= kFewestToTime && piece.packing_time != kForever) {
    state_.packing_cost.learn((piece.packing_time + now() - start) / static_cast<double>(count));
  }
  // A worker may hold the call for a moment yet. A key that lived on in it would miss the wipe that its owner asks for.
  if (!call.is_abandoned) call.requests.clear();
}

}  // namespace convoy::engine
