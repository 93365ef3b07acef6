#include "gpu/launch_limit.h"

#include <algorithm>

namespace convoy::gpu {
namespace {

// What a request is taken to cost until one has been timed.
constexpr engine::Seconds kUntimedRequest = 0.1;

// Where a lone request takes longer than the aim, others may still join it while they add less than half to its time.
constexpr double kLoneRequestMargin = 1.5;

// The batch that a thread is splitting.
struct Splitting {
  Splitting(const LaunchLimit::Clock& its_clock, engine::Seconds allowed) : clock(its_clock), most_host_time(allowed) {
    current = this;
  }
  Splitting(const Splitting&) = delete;
  ~Splitting() { current = outer; }

  // Stands still during host work.
  engine::Seconds launch_clock() const { return clock() - host_time; }

  static inline thread_local Splitting* current = nullptr;

  Splitting* const outer = current;
  const LaunchLimit::Clock& clock;
  const engine::Seconds most_host_time;
  engine::Seconds host_time = 0;
};

}  // namespace

void LaunchLimit::split(const engine::Workload& workload, std::span<engine::Item> items, Effort effort,
                        const std::function<void(std::span<engine::Item>)>& launch) {
  Splitting splitting(clock_, aim_);
  while (!items.empty()) {
    const Piece piece = next_piece(workload, items, effort);
    const std::size_t ended_before = ended_;
    ++started_;
    const engine::Seconds start = splitting.launch_clock();
    launch(items.first(piece.count));  // A throw closes the device, and this object with it.
    const engine::Seconds time = splitting.launch_clock() - start;
    learn(workload, piece, time, std::min(started_ - ended_before, streams_));
    ++ended_;
    items = items.subspan(piece.count);
  }
}

void LaunchLimit::if_time_allows(const std::function<void()>& work) {
  Splitting* const splitting = Splitting::current;
  if (!splitting) return work();
  if (splitting->host_time > splitting->most_host_time) return;
  const engine::Seconds start = splitting->clock();
  work();
  splitting->host_time += splitting->clock() - start;
}

// Rounds up to a whole request, or a launch of one might never try two.
LaunchLimit::Piece LaunchLimit::next_piece(const engine::Workload& workload, std::span<engine::Item> items,
                                           Effort effort) {
  std::unique_lock lock(mutex_);
  const double allowance = measured_.at(workload.id()).allowance;
  lock.unlock();
  const auto has_room = [&](std::size_t count, double heaviest) {
    const auto taken = static_cast<double>(count);
    return allowance > 0 ? taken * heaviest < allowance : taken * kUntimedRequest < aim_;
  };
  if (!effort && has_room(items.size() - 1, 1)) return {items.size(), static_cast<double>(items.size()), 1};

  Piece piece{0, 0, 0};
  for (const engine::Item& item : items) {
    const double own = effort ? effort(workload, item) : 1;
    const double heaviest = std::max(piece.heaviest, own);
    if (!has_room(piece.count, heaviest)) break;
    piece = {piece.count + 1, piece.total + own, heaviest};
  }
  return piece;
}

void LaunchLimit::learn(const engine::Workload& workload, Piece piece, engine::Seconds time, std::size_t overlapping) {
  time = std::max(time, 1e-6);
  const std::lock_guard lock(mutex_);
  Measured& measured = measured_[workload.id()];
  measured.quickest = std::min(measured.quickest, time / piece.heaviest);
  const engine::Seconds lone = kLoneRequestMargin * measured.quickest * piece.heaviest;
  const double rate = piece.total / time;

  // The time includes waiting behind other streams' launches, which no smaller piece would shorten.
  const engine::Seconds tolerated = std::max(aim_, lone * static_cast<double>(overlapping));
  measured.allowance = time > tolerated ? rate * tolerated : std::max(measured.allowance, rate * std::max(aim_, lone));
}

}  // namespace convoy::gpu
