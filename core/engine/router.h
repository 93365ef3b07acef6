// Decides where work goes: to the default provider, the vector code, a device or the service. It also decides when a
// batch leaves, and when a device is started and closed. Calls and arrays are both described as a Load, and share one
// policy. It has no thread, lock or clock of its own.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "core/engine/backends.h"
#include "core/engine/device_list.h"
#include "core/engine/options.h"
#include "core/engine/workload_state.h"

namespace convoy::engine {

// Work that is waiting to be done.
struct Load {
  std::size_t requests;
  std::size_t cores;  // Those that its callers can use.
  Seconds hand_off;   // What it costs those cores to put one request into a batch and take its answer out.
};

// The cheapest way for the cores to answer a load.
struct CpuRoute {
  std::size_t vector_batch;  // How many requests to give the vector code at once, or 0 for the default provider.
  Seconds per_request;
};

class Router {
 public:
  // An array's CPU work is taken about this much at a time. It is also the least that pays for starting a thread.
  static constexpr Seconds kCpuSlice = 250e-6;

  // A batch must win by this much, so that an error in the estimates does not make Convoy slower than no Convoy.
  static constexpr double kMargin = 1.1;

  // With a service, that is the one device.
  Router(const Options& options, const Backends& backends, Service* service);

  // Callers ask these without the lock.

  // False for work that is over sooner than it could be handed off.
  bool is_worth_routing(const Workload& workload) const;

  Load load_of_calls(const WorkloadState& state) const;
  Load load_of_array(const WorkloadState& state, std::size_t items) const;

  // Whether `review` must come before the next call is routed.
  bool is_review_due(const WorkloadState& state, Seconds now) const;

  // Where the call with this number among the workload's arrivals goes.
  enum class Destination { kCpu, kCpuBesideDevices, kDevices };
  Destination destination_of_call(const WorkloadState& state, std::uint64_t number) const;
  CpuRoute choose_cpu_route(WorkloadState& state, const Load& load, Seconds now) const;

  // A thread starts its next job only when this one pauses, so jobs that compute at once hide those behind them. To
  // count them, one job now and then starts a probe by pausing, and all that arrive until it is back pause too.
  enum class Probe { kNone, kStart, kJoin };
  Probe probe_for_job(WorkloadState& state, Seconds now) const;
  static void end_probe(WorkloadState& state) { state.probe_ends_by = 0; }

  // How many single calls can be waiting for a device at most.
  std::size_t expected_callers(const WorkloadState& state, Seconds now) const;

  // Whether requests that have already gathered should go to the vector code rather than the default provider.
  bool is_worth_a_vector_batch(const WorkloadState& state, std::size_t size) const;

  bool is_too_short_for_devices(const WorkloadState& state, std::size_t items) const;
  std::size_t team_size(const WorkloadState& state, std::size_t items, bool cpu_helps) const;

  static void learn_default_cost(WorkloadState& state, Seconds per_request, Seconds now);
  static void learn_vector_cost(WorkloadState& state, std::size_t size, Seconds time, Seconds now);

  // All that follows needs the lock. Calls added to `answered` must be woken once it is released.

  WorkloadState& add_workload(const Workload& workload);
  DeviceList& devices() { return devices_; }

  // Counts the load as demand, asks for the devices that it justifies, and decides afresh where single calls go.
  void review(WorkloadState& state, const Load& load, Seconds now, CallList& answered);

  // What to do with the next of an array's `remaining` items, while `unsent` others are being packed for the devices.
  struct PieceRoute {
    std::size_t for_devices = 0;  // How many to submit. If 0, the CPU takes some.
    bool cpu_helps = true;        // Whether computing is better than waiting for earlier pieces.
    Reason reason = Reason::kBelowCrossover;
  };
  PieceRoute route_piece(WorkloadState& state, std::size_t remaining, std::size_t unsent, Seconds now);

  // In a service: takes note of its clients' load, and says what they can expect.
  Offer make_offer(WorkloadState& state, const HostLoad& host, Seconds now);

  // Gives an idle stream its next assignment, which must stay where it is until finished. If there is none, it may
  // close the device.
  struct Assigned {
    bool has_work = false;
    Seconds ask_again = kForever;
  };
  Assigned assign(DeviceState& device, Assignment& assignment, Seconds now, CallList& answered);
  bool has_queued_work() const;

  void finished_batch(DeviceState& device, Assignment& batch, std::span<const Item> items, Seconds time, Seconds now,
                      CallList& answered);
  void finished_chore(DeviceState& device, Assignment& chore, const BatchCost& measured, Seconds now,
                      CallList& answered);

  void opened(DeviceState& device, std::size_t streams, Seconds now) const;

  // Must follow any change to `devices()`.
  void devices_changed(Seconds now, CallList& answered);

  // Hands back all that is queued, and uses no device from now on.
  void stop(Seconds now, CallList& answered);

 private:
  struct Verdict {
    std::size_t take = 0;
    std::optional<Reason> hand_back;
    Seconds ask_again = kForever;
  };

  std::size_t cores() const;
  bool may_use_vector_code(const WorkloadState& state) const;
  CpuRoute best_cpu_route(const WorkloadState& state, const Load& load) const;

  void survey_cores(Seconds now);
  bool is_sooner(const DeviceEstimate& device, const WorkloadState& state, const Load& load, double margin) const;
  bool would_pay(const DeviceEstimate& device, const WorkloadState& state, const Load& load) const;
  double cpu_share(std::span<const DeviceEstimate> devices, const WorkloadState& state, const Load& load) const;

  // Those of the devices that serve the workload, in order. Valid until the next call.
  std::span<const DeviceEstimate> estimates(const WorkloadState& state, Seconds now);

  void count_demand(WorkloadState& state, const Load& load, Seconds now);
  void want_devices(WorkloadState& state, const Load& load, Seconds now);
  void publish(WorkloadState& state, Seconds now, CallList& answered);

  // In router_service.cpp.
  void consult_service(WorkloadState& state, const Load& load, Seconds now);
  Demand take_demand(WorkloadState& state, Seconds own_cost, Seconds now) const;
  void check_service(WorkloadState& state, const Load& load, Seconds now) const;
  bool would_service_pay(const Offer& offer, const WorkloadState& state, const Load& load, double margin) const;
  Offer offer_of(DeviceState& device, const WorkloadState& state, Seconds now);
  Seconds backlog_of(DeviceState& device);
  double rate_of(DeviceState& device, const WorkloadState& state) const;
  void publish_device_time(WorkloadState& state);

  Seconds time_to_gather(const DeviceEstimate& device, const WorkloadState& state) const;
  bool assign_chore(DeviceState& device, Assignment& assignment, Seconds now);
  Verdict judge_queue(DeviceState& device, const WorkloadState& state, Seconds now);
  std::optional<Reason> why_not_launch(std::span<const DeviceEstimate> devices, const WorkloadState& state,
                                       const WorkloadQueue::Contents& queued) const;
  void finish(DeviceState& device, Assignment& assignment, Seconds now) const;

  const Options& options_;
  const std::vector<const VectorCode*> vector_codes_;
  Service* const service_;
  mutable std::atomic<std::size_t> cores_;

  DeviceList devices_;
  std::deque<WorkloadState> workloads_;
  std::vector<DeviceEstimate> estimates_;
  Seconds demand_ = 0;  // The CPU time that a device could lately have saved, fading with age.
  Seconds demand_at_ = 0;
  Seconds surveyed_at_ = 0;
  bool is_stopped_ = false;
};

}  // namespace convoy::engine
