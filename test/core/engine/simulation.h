// The real engine, with real ASYNC jobs, on simulated cores and over devices and vector code whose times are modelled.
// The work is priced like P-256 verification. Only one simulation may exist at a time.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <random>
#include <vector>

#include "core/base/threads.h"
#include "test/core/engine/fakes.h"

namespace convoy::test {

using engine::Seconds;

// Batches overlap their fixed time, and share the arithmetic units. A frequent key needs a fifth of both.
struct SimulatedGpu {
  Seconds fixed;
  Seconds per_request;
  Seconds start_up = 0.02;
  Seconds stall = 0;  // Added to the next batch only.

  Seconds units_free_at = 0;
  std::size_t running = 0;
  Seconds busy_since = 0;
  Seconds busy_time = 0;  // These two are for the latest `run_for`.
  std::size_t answered = 0;
  std::size_t openings = 0;
};

class Simulation {
 public:
  static constexpr Seconds kDefaultCost = 50e-6;
  static constexpr Seconds kJobSwitch = 2.5e-6;

  struct Setup {
    std::vector<SimulatedGpu> gpus;
    bool has_vector_code = false;
    std::size_t cores = 1;
    double frequent_share = 0;   // Of the calls, under a key with a table.
    double malformed_share = 0;  // Of the calls, which the default provider refuses at once.
    engine::Options options = test_options();
  };

  struct Tally {
    std::size_t by_default = 0;
    std::size_t by_vector_code = 0;
    std::size_t by_devices = 0;
    std::size_t batches = 0;
    Seconds duration = 0;
    std::vector<Seconds> latencies;  // Of single calls.

    double all() const { return static_cast<double>(by_default + by_vector_code + by_devices); }
    double rate() const { return all() / duration; }
    double share_of(std::size_t calls) const { return static_cast<double>(calls) / all(); }
    Seconds percentile(double share);
  };

  explicit Simulation(const Setup& setup);
  ~Simulation();

  // Keeps this many jobs on one thread, each calling again as soon as it is answered.
  void set_jobs(std::size_t jobs);
  // Has `size` jobs on that thread make one call each, every `period`.
  void add_bursts(std::size_t size, Seconds period);
  // Not together with jobs, since OpenSSL would take the threads for one.
  void add_threads(std::size_t threads);
  void add_arrays(std::size_t size);
  void stop_calling() { is_stopping_ = true; }

  // Advances the clock, and tells what happened meanwhile.
  Tally run_for(Seconds duration);

  std::deque<SimulatedGpu> gpus;
  double vector_slowness = 1;
  double batch_slowness = 1;  // Of the vector code's runs of more than one request.
  std::size_t searches = 0;

 private:
  struct Job;

  void call(Seconds arrival);
  void start_job(bool repeats);
  void make_ready(Job& job);
  void run_event_loop();
  engine::Backends backends(const Setup& setup);

  const Setup setup_;
  const SquareWorkload new_keys_{kDefaultCost, 168, 0};
  const SquareWorkload frequent_keys_{kDefaultCost, 168, 1};
  std::unique_ptr<engine::VectorCode> vector_code_;
  std::optional<engine::Engine> engine_;
  std::mt19937 random_;
  std::vector<Seconds> latencies_;

  std::deque<Job*> ready_jobs_;
  engine::Futex job_events_{0};
  bool has_event_loop_ = false;
  std::size_t jobs_ = 0;
  std::size_t repeating_jobs_ = 0;
  std::size_t wanted_jobs_ = 0;
  std::vector<Thread> callers_;
  bool is_stopping_ = false;
};

}  // namespace convoy::test
