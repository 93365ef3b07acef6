// The real scheduler, driven by simulated callers, devices and clock. Deterministic.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <vector>

#include "batch/scheduler.h"
#include "test/batch/fakes.h"

namespace convoy::test {

using batch::Seconds;

struct SimulatedDevice final : batch::Device {
  // Batches overlap their fixed time. A GPU's share its arithmetic units, and lanes on the cores do not.
  Seconds fixed = 0;
  Seconds per_request = 0;
  std::size_t most = 16384;
  std::size_t streams = 4;
  bool is_on_cores = false;
  double declines = 0;

  Seconds units_free_at = 0;
  std::size_t running = 0;
  Seconds busy_since = 0;
  Seconds busy_time = 0;
  std::size_t answered = 0;

  Traits traits() const override { return {"simulated", 0, is_on_cores, is_on_cores}; }
  std::size_t capacity(const batch::Workload&) const override { return most; }
  std::vector<std::unique_ptr<batch::Stream>> open() override { return {}; }
};

// Callers are ASYNC jobs on one thread, which does one thing at a time.
class Simulation {
 public:
  static constexpr Seconds kCpuCost = 50e-6;

  struct Tally {
    std::size_t on_cpu = 0;
    std::size_t offloaded = 0;
    std::size_t batches = 0;
    Seconds duration = 0;
    std::vector<Seconds> latencies;

    double rate() const { return static_cast<double>(on_cpu + offloaded) / duration; }
    double offloaded_share() const { return static_cast<double>(offloaded) / static_cast<double>(on_cpu + offloaded); }
    Seconds p99();
  };

  explicit Simulation(batch::Options options = test_options());

  SimulatedDevice& add_device(Seconds fixed, Seconds per_request);

  // Keeps this many callers, each calling again as soon as it is answered.
  void set_callers(std::size_t callers);

  // Has `size` callers make one call each, every `period`, from now on.
  void add_bursts(std::size_t size, Seconds period);

  // Advances the clock, and tells what happened meanwhile.
  Tally run_for(Seconds duration);

 private:
  struct Caller;
  struct Worker {
    batch::DeviceState& station;
    SimulatedDevice& device;
    batch::Turn turn;
    bool is_busy = false;
    Seconds timer = batch::kForever;
  };

  void at(Seconds time, std::function<void()> event) { events_.emplace(time, std::move(event)); }
  void on_thread(std::function<Seconds()> step);
  void run_thread();

  void start_call(bool repeats);
  Seconds route(const std::shared_ptr<Caller>& caller, bool may_look);
  Seconds finish_call(const std::shared_ptr<Caller>& caller, batch::Outcome outcome);
  bool is_crowd_enough();

  void rouse_workers();
  void poll(Worker& worker);
  void start_turn(Worker& worker);
  void end_turn(Worker& worker, Seconds time);
  void wake_settled();

  batch::Options options_;
  SquareWorkload workload_{kCpuCost};
  batch::Scheduler scheduler_{options_};
  batch::WorkloadQueue& lane_ = scheduler_.add_lane(workload_);
  batch::Settled settled_;
  std::list<SimulatedDevice> devices_;
  std::list<Worker> workers_;

  Seconds now_ = 1;
  std::multimap<Seconds, std::function<void()>> events_;
  std::deque<std::function<Seconds()>> thread_steps_;  // Each returns how long it keeps the thread.
  bool is_thread_busy_ = false;
  std::size_t callers_ = 0;
  std::size_t wanted_callers_ = 0;
  Tally tally_;
};

}  // namespace convoy::test
