#include "core/engine/array_run.h"

#include <algorithm>
#include <deque>
#include <exception>
#include <mutex>
#include <utility>

#include "core/base/threads.h"

namespace convoy::engine {

// While one of a thread's pieces is on a device, the next is queued and a third is being packed. The service's
// pieces are much smaller.
constexpr std::size_t kPiecesInFlight = 3;
constexpr std::size_t kPiecesWithService = 16;

void ArrayRun::run() {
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

  team_size_ = router_.team_size(state_, count_, ask_router().cpu_helps);
  std::vector<Thread> team;
  team.reserve(team_size_ - 1);
  try {
    while (team.size() + 1 < team_size_ && remaining() > 0) team.emplace_back(work_or_fail);
  } catch (const std::exception&) {
    // A smaller team does the same work.
  }
  work_or_fail();
  for (Thread& member : team) member.join();
  if (failure) std::rethrow_exception(failure);
}

Router::PieceRoute ArrayRun::ask_router() {
  if (!may_offload_) return {.reason = Reason::kDisabled};
  if (router_.is_too_short_for_devices(state_, count_)) return {};
  if (now() >= state_.next_review) pool_.review(state_, router_.load_of_array(state_, count_));
  return pool_.route_piece(state_, std::max<std::size_t>(remaining(), 1), unsent_);
}

ArrayRun::Range ArrayRun::take(std::size_t most) {
  std::size_t first = taken_;
  while (!taken_.compare_exchange_weak(first, first + std::min(most, count_ - first))) {
  }
  const Range range{first, first + std::min(most, count_ - first)};
  state_.arrivals.fetch_add(range.size(), std::memory_order_relaxed);
  return range;
}

void ArrayRun::work() {
  const std::size_t most_in_flight = pool_.service() ? kPiecesWithService : kPiecesInFlight;
  std::deque<Piece> in_flight;
  Piece spare;
  const auto receive_oldest = [&] {
    receive(in_flight.front());
    spare = std::move(in_flight.front());
    in_flight.pop_front();
  };
  while (remaining() > 0) {
    if (!in_flight.empty() && in_flight.front().is_answered()) receive_oldest();
    const Router::PieceRoute route = ask_router();
    if (route.for_devices > 0 && in_flight.size() < most_in_flight) {
      if (send_to_devices(take(route.for_devices), spare)) in_flight.push_back(std::exchange(spare, {}));
    } else if (!route.cpu_helps && !in_flight.empty()) {
      receive_oldest();
    } else {
      compute_next(spare, route.reason);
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
  if (has_requests && !is_in_flight) finish(piece);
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
  } else {
    piece.call->wait();
  }
  finish(piece);
}

// What the devices have handed back is already encoded, so the vector code can take it as it is.
void ArrayRun::finish(Piece& piece) {
  if (!piece.call->is_abandoned && !std::ranges::all_of(piece.call->outcomes, &Outcome::is_final) &&
      cpu_route().vector_batch > 0) {
    compute_in_vector_code(piece);
  }
  decode(piece);
}

CpuRoute ArrayRun::cpu_route() const {
  if (!may_offload_) return {0, state_.default_cost.get()};
  return router_.choose_cpu_route(state_, {count_, team_size_, state_.packing_cost.get()}, now());
}

void ArrayRun::compute_next(Piece& piece, Reason reason) {
  const CpuRoute route = cpu_route();
  const std::size_t step = std::clamp<std::size_t>(route.vector_batch, 1, state_.queue.limit());
  const auto fitting = static_cast<std::size_t>(Router::kCpuSlice / route.per_request);
  const Range range = take(std::max(fitting - fitting % step, step));
  if (route.vector_batch == 0 || range.size() == 0 || !router_.is_worth_a_vector_batch(state_, range.size())) {
    const bool is_own_reason = !may_offload_ || reason == Reason::kSharedLoad;
    return compute_by_default(range, is_own_reason ? reason : state_.why_by_default(reason));
  }
  if (!encode(range, piece)) return;
  piece.call->outcomes.assign(piece.indexes.size(), Reason::kBelowCrossover);
  compute_in_vector_code(piece);
  decode(piece);
}

// Computes the items that have no final outcome yet.
void ArrayRun::compute_in_vector_code(Piece& piece) {
  Call& call = *piece.call;
  std::vector<Item> items;
  items.reserve(call.outcomes.size());
  for (std::size_t i = 0; i < call.outcomes.size(); ++i) {
    if (!call.outcomes[i].is_final()) items.push_back(call.requests[i]);
  }
  const Outcome outcome = cpu_.run_vector_batch(items, timing(state_.vector.cost.time_of(items.size())));
  auto item = items.begin();
  for (Outcome& each : call.outcomes) {
    if (!each.is_final()) each = outcome_of(*item++, outcome);
  }
}

void ArrayRun::compute_by_default(Range range, Reason reason) {
  if (range.size() == 0) return;
  const Seconds expected = state_.default_cost.get() * static_cast<double>(range.size());
  cpu_.compute_by_default(task_, range.first, range.end,
                          reason == Reason::kUnsupported ? Timing::kNone : timing(expected));
  pool_.counters().count_calls(state_.operation(), reason, range.size());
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
      compute_by_default({index, index + 1}, Reason::kUnsupported);
    }
  }
  piece.packing_time = piece.indexes.size() == range.size() ? now() - start : kForever;
  return !piece.indexes.empty();
}

// Leaves the piece empty, unless a device may still write to it.
void ArrayRun::decode(Piece& piece) {
  constexpr std::size_t kFewestToTime = 16;
  const Seconds start = now();
  Call& call = *piece.call;
  const std::size_t count = piece.indexes.size();
  for (std::size_t first = 0, end = 0; first < count; first = end) {
    const Outcome outcome = call.outcomes[first];
    for (; end < count && call.outcomes[end] == outcome; ++end) {
      outcome.is_offloaded() ? task_.decode(piece.indexes[end], call.requests[end]) : task_.compute(piece.indexes[end]);
    }
    pool_.counters().count_calls(state_.operation(), outcome, end - first);
    if (!outcome.is_offloaded()) piece.packing_time = kForever;
  }
  if (count >= kFewestToTime && piece.packing_time != kForever) {
    state_.packing_cost.learn((piece.packing_time + now() - start) / static_cast<double>(count));
  }
  // A worker may hold the call for a moment yet. A key that lived on in it would miss the wipe that its owner asks for.
  if (!call.is_abandoned) call.requests.clear();
}

Timing ArrayRun::timing(Seconds expected) const {
  if (expected < Router::kCpuSlice / 8) return Timing::kNone;
  return team_size_ > 1 ? Timing::kCpuTime : Timing::kWallClock;
}

}  // namespace convoy::engine
