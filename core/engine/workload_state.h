// The router's record of one workload: its callers, what the CPU costs, its queues, and where its calls go for now.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/engine/backoff.h"
#include "core/engine/concurrency.h"
#include "core/engine/offer.h"
#include "core/engine/running_cost.h"
#include "core/engine/vector_code.h"
#include "core/engine/vector_queue.h"
#include "core/engine/workload.h"
#include "core/engine/workload_queue.h"

namespace convoy::engine {

// The first and the last of a code's speeds.
struct Shape {
  static Shape of(const VectorCode* code, const Workload& workload) {
    if (!code) return {};
    const auto speeds = code->speeds(workload);
    return {speeds.front().requests, speeds.back().requests, speeds.back().speed_up};
  }

  std::size_t lanes = 0;
  std::size_t full = 0;
  double speed_up = 1;
};

// Null if none can run the workload.
inline const VectorCode* first_code_for(std::span<const VectorCode* const> codes, const Workload& workload) {
  for (const VectorCode* code : codes) {
    if (code->takes(workload)) return code;
  }
  return nullptr;
}

// Callers use it without the router's lock, but for the fields at the end.
struct WorkloadState {
  // The workload in vector code. Without any, `code` is null.
  struct Vector {
    enum class Health : std::uint8_t { kUntested, kTesting, kSound, kBroken };

    const VectorCode* const code;
    const Shape shape;
    VectorCost cost;
    std::atomic<Health> health{Health::kUntested};
    std::atomic<Seconds> stale_at{kForever};  // From then on its cost, which no batch has confirmed, is in doubt.
  };

  WorkloadState(const Workload& described, const VectorCode* code, Shape shape)
      : workload(described),
        default_cost(described.traits().cpu_seconds),
        packing_cost(30e-9 + 0.2e-9 * static_cast<double>(described.traits().item_bytes)),
        vector{code, shape, {shape.lanes, described.traits().cpu_seconds / shape.speed_up}},
        queue(described) {}

  std::size_t operation() const { return workload.traits().operation; }

  // What to count for work that goes to the default provider, given why it uses no device. Where there is vector code,
  // the cause is that too little came at once for that.
  Reason why_by_default(Reason without_device) const {
    if (!vector.code) return without_device;
    return vector.health == Vector::Health::kBroken ? Reason::kFault : Reason::kBelowCrossover;
  }

  const Workload& workload;

  RunningCost default_cost;
  std::atomic<Seconds> default_stale_at{0};
  RunningCost packing_cost;  // Of encoding an array's item and decoding its result.
  Vector vector;

  // The last review's verdict on single calls.
  std::atomic<bool> uses_devices{false};
  std::atomic<double> cpu_share{0};                      // The part of them that the CPU takes all the same.
  std::atomic<Reason> refusal{Reason::kBelowCrossover};  // Why they use no device.
  std::atomic<Seconds> next_review{0};
  std::atomic<std::size_t> reviewed_peak{0};

  std::atomic<Seconds> next_probe{0};
  std::atomic<Seconds> probe_ends_by{0};

  alignas(64) ConcurrencyEstimate concurrency;
  std::atomic<std::uint64_t> arrivals{0};  // Requests so far, those of arrays included.
  std::atomic<std::size_t> on_cpu{0};      // Single calls that are taking the CPU's share.

  alignas(64) WorkloadQueue queue;
  VectorQueue vector_queue;

  // With the router's lock.
  bool wants_device = false;
  Seconds demand_counted_at = 0;
  std::uint64_t arrivals_counted = 0;
  Seconds uncounted_work = 0;
  std::uint64_t arrivals_at_survey = 0;
  double busy_cores = 0;   // Those that its calls keep busy, on whichever route they take.
  double taken_cores = 0;  // Those that other workloads keep busy on the same threads.

  // In a client of the service. The first two count its single calls, and the rest need the router's lock.
  struct Client {
    std::atomic<std::uint64_t> answered{0};
    std::atomic<Seconds> time_with_service{0};

    Offer offer;
    std::uint64_t answered_at_report = 0;

    // The service is held to the last offer that was taken, and left alone for a while if it falls short.
    Offer taken_offer;
    Seconds checked_at = 0;
    std::uint64_t answered_at_check = 0;
    unsigned shortfalls = 0;
    Seconds shunned_until = 0;
    Backoff shunning{8};
  } client;

  // In the service. The last needs the router's lock.
  struct Served {
    std::atomic<Seconds> device_time;                  // Of each request, in full batches.
    std::atomic<std::size_t> callers_on_busy_host{0};  // 0 unless the host is busy.
    HostLoad host;
  } served{workload.traits().cpu_seconds};
};

}  // namespace convoy::engine
