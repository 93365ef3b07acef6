// What is known of one workload's use of the devices or the service.
#pragma once

#include <atomic>
#include <cstdint>

#include "core/engine/backoff.h"
#include "core/engine/concurrency.h"
#include "core/engine/offer.h"
#include "core/engine/offload/workload_queue.h"

namespace convoy::engine {

// Callers use the atomic fields and the queue at any time. The rest needs the pool's lock.
struct OffloadState {
  OffloadState(const Workload& workload, bool is_enabled)
      : may_leave_cpu(is_enabled && !workload.traits().stays_on_cpu),
        refusal(may_leave_cpu ? Reason::kBelowCrossover
                : is_enabled  ? Reason::kUnsupported
                              : Reason::kDisabled),
        queue(workload),
        served{workload.traits().cpu_seconds} {}

  const bool may_leave_cpu;

  // The policy's last verdict.
  std::atomic<bool> has_device{false};
  std::atomic<bool> uses_devices{false};  // For single calls.
  std::atomic<double> cpu_share{0};       // The part of them that the CPU takes all the same.
  std::atomic<Reason> refusal;            // Why they use no device.
  std::atomic<Seconds> next_review{0};    // kForever once it is known that there is no device.
  std::atomic<std::size_t> reviewed_peak{0};

  alignas(64) FadingCount beside_devices;  // Single calls that are taking the CPU's share.
  WorkloadQueue queue;

  std::uint64_t arrivals_at_survey = 0;
  double busy_cores = 0;   // Those that its calls keep busy, on whichever route they take.
  double taken_cores = 0;  // Those that other workloads keep busy on the same threads.

  bool wants_device = false;
  Seconds demand_counted_at = 0;
  std::uint64_t arrivals_counted = 0;
  Seconds uncounted_work = 0;

  // In a client of the service. The first two count its single calls.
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

  // In the service.
  struct Served {
    std::atomic<Seconds> device_time;                  // Of each request, in full batches.
    std::atomic<std::size_t> callers_on_busy_host{0};  // 0 unless the host is busy.
    HostLoad host;
  } served;
};

}  // namespace convoy::engine
