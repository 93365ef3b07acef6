// The scheduler at work: its lock, a thread for each stream, and a watchdog that gives up on those that hang.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "batch/backoff.h"
#include "batch/counters.h"
#include "batch/device.h"
#include "batch/scheduler.h"
#include "batch/waker.h"

namespace convoy::batch {

// Starts no thread until a lane is reviewed. Threads are detached, since one may hang in a driver for ever, and each
// keeps the pool alive.
class WorkerPool : public std::enable_shared_from_this<WorkerPool> {
 public:
  WorkerPool(Options options, std::vector<Finder> finders, Reason without_device);

  const Options& options() const { return options_; }
  Counters& counters() { return counters_; }
  Waker& waker() { return waker_; }

  WorkloadQueue& lane_for(const Workload& workload);

  // These are the scheduler's, with the lock taken and the right threads woken.
  void review(WorkloadQueue& lane);
  std::optional<Reason> submit(WorkloadQueue& lane, const std::shared_ptr<Call>& call, Seconds now);
  Scheduler::Plan plan(WorkloadQueue& lane, std::size_t remaining);

  void forget_dead_keys();

  // Sends all calls to the CPU and closes the devices. Returns when no thread is in a driver, bar those overdue.
  void stop();

  // Whether a driver that a child cannot use may have been started. Takes no lock, for the child's sake.
  bool has_spoiled_forks() const { return fork_spoilers_ > 0; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  // A thread's stay in a driver.
  struct Watch {
    Seconds due;
    std::function<void(const std::string& problem, bool is_fatal, Settled& settled)> give_up;
    bool is_overdue = false;
  };

  struct Search {
    Finder finder;
    Seconds start_at = -kForever;
    bool is_awaited = false;  // Callers may wait for a first try, but never for a retry.
    std::optional<Reason> failure;
    Backoff retry;
  };

  // Threads (depot_threads.cpp).
  void start_searches(Settled& settled);
  void run_search(Search& search);
  void fail_search(Search& search, Reason reason, Settled& settled);
  void publish_searches(Settled& settled);
  bool has_too_many_stuck() const;
  void start_openings(Settled& settled);
  void open(DeviceState& station, unsigned generation);
  void work(DeviceState& station, unsigned generation, std::unique_ptr<Stream> stream);
  void take_turn(Lock& lock, DeviceState& station, unsigned generation, Stream& stream, Turn& turn,
                 std::vector<Item>& items, Settled& settled);
  void watch_over();

  // Runs `body` without the lock. Calls `give_up`, with the lock, if it throws or overruns, and then returns false.
  bool watched(Lock& lock, Seconds allowed, decltype(Watch::give_up) give_up, const std::function<void()>& body,
               Settled& settled);
  decltype(Watch::give_up) failure_of(DeviceState& station, unsigned generation);

  bool spawn(std::function<void()> body);
  void rouse_workers();
  void wake(Lock& lock, Settled& settled);

  const Options options_;
  const Reason without_device_;
  Counters counters_;
  Waker waker_;

  std::array<std::atomic<WorkloadQueue*>, kMostWorkloads> lanes_{};
  std::atomic<std::size_t> fork_spoilers_{0};

  std::mutex mutex_;
  Scheduler scheduler_;
  std::vector<std::unique_ptr<Device>> devices_;
  std::vector<Search> searches_;
  bool has_watchdog_ = false;
  bool is_stopping_ = false;
  std::size_t threads_ = 0;

  struct Crew {
    std::condition_variable work_arrived;
    std::optional<unsigned> opened_generation;
  };
  std::map<const DeviceState*, Crew> crews_;

  std::list<Watch> watches_;
  Seconds watchdog_wakes_at_ = kForever;
  std::condition_variable watches_changed_;
};

}  // namespace convoy::batch
