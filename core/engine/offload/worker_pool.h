// Carries out what the offload policy, the device scheduler and the device lifecycle decide. It holds their lock, and
// has a thread for the search and for each stream of an open device.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/engine/blocking_call.h"
#include "core/engine/counters.h"
#include "core/engine/offload/device_scheduler.h"
#include "core/engine/offload/event_count.h"
#include "core/engine/offload/paused_jobs.h"
#include "core/engine/offload/waker.h"
#include "core/engine/offload/watchdog.h"

namespace convoy::engine {

struct Parts;

// Has no thread while no device is wanted. Each of its threads keeps `owner` alive.
class WorkerPool {
 public:
  WorkerPool(std::enable_shared_from_this<Parts>& owner, const Options& options, const Backends& backends,
             Counters& counters, const WorkloadStates& states);

  Service* service() const { return service_.get(); }  // Null unless this process is a client.
  PausedJobs& paused_jobs() { return paused_jobs_; }
  Waker& waker() { return waker_; }

  // For the questions that need no lock.
  const OffloadPolicy& policy() const { return policy_; }

  // These are the policy's, with the lock taken and the right threads started or woken.
  void review(WorkloadState& state, const Load& load);
  PieceRoute route_piece(WorkloadState& state, std::size_t remaining, std::size_t unsent);
  Offer make_offer(WorkloadState& state, const HostLoad& host);

  // Queues a call for the devices, or says why not.
  std::optional<Reason> submit(WorkloadState& state, const std::shared_ptr<Call>& call, Seconds now);

  // Sleeps until a submitted call is woken. Returns false, and abandons the call, if a stopped thread is in its way.
  bool await(BlockingCall& call);

  void forget_key(std::uint64_t serial);

  // Closes the devices for good. Returns when no thread is in a driver, but for those that are overdue.
  void stop();

  bool has_lost_every_device() const { return lost_devices_ > 0 && lost_devices_ == device_count_; }

  // Whether a driver that a child cannot use may have been started. Takes no lock, for the child's sake.
  bool has_spoiled_forks() const { return fork_spoilers_ > 0; }

 private:
  using Lock = Watchdog::Lock;

  // A stream, and the opening of the device that it belongs to.
  struct Worker {
    DeviceState& device;
    unsigned generation;
    std::unique_ptr<Stream> stream;
    Assignment assignment;
    std::vector<Item> items;
    Seconds frees_memory_at = kForever;
  };

  Lock lock_for_caller(Seconds patience);
  template <class Body>
  bool start_thread(const Body& body);
  void start_what_is_wanted(CallList& answered);
  void search_for_devices();
  void open(DeviceState& device, unsigned generation);
  void work(Worker worker);
  DeviceScheduler::Assigned assign(Worker& worker, CallList& answered);
  void carry_out(Lock& lock, Worker& worker, CallList& answered);
  void free_spare_memory(Lock& lock, Worker& worker, CallList& answered);
  void set_aside(DeviceState& device, bool is_fatal, CallList& answered);
  template <class Body>
  bool watch(Lock& lock, DeviceState& device, unsigned generation, Seconds allowed, const Body& body,
             CallList& answered);

  void look_after_jobs(bool are_workers_held_up);
  void notify_workers();
  void wake(Lock& lock, CallList& answered);

  std::enable_shared_from_this<Parts>& owner_;
  const Options& options_;
  const std::function<void()> after_self_test_;
  Counters& counters_;
  const WorkloadStates& states_;
  const std::unique_ptr<Service> service_;
  PausedJobs paused_jobs_;
  Waker waker_;

  std::atomic<std::size_t> fork_spoilers_{0};
  std::array<EventCount, DeviceLifecycle::kMostDevices> work_arrived_;  // By the device's index.
  std::atomic<std::size_t> device_count_{0};
  std::atomic<std::size_t> lost_devices_{0};
  std::atomic<bool> has_dead_keys_{false};

  TimedMutex mutex_;
  DeviceLifecycle devices_;
  OffloadPolicy policy_{states_, devices_, service_.get()};
  DeviceScheduler scheduler_{options_, states_, devices_, policy_};
  Watchdog watchdog_{mutex_, waker_, options_.deadline, std::bind_front(&WorkerPool::lock_for_caller, this),
                     std::bind_front(&WorkerPool::look_after_jobs, this)};
};

}  // namespace convoy::engine
