#include "test/core/engine/simulation.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "core/base/threads.h"
#include "test/core/engine/simulated_system.h"

namespace convoy::test {
namespace {

using engine::Item;
using engine::now;
using engine::Workload;

bool is_frequent(const Workload& workload) { return workload.id() == 1; }

class GpuStream final : public engine::Stream {
 public:
  explicit GpuStream(SimulatedGpu& gpu) : gpu_(gpu) {}

  void run(const Workload& workload, std::span<Item> items) override {
    const double scale = is_frequent(workload) ? 0.2 : 1;
    const Seconds work = scale * gpu_.per_request * static_cast<double>(items.size());
    gpu_.units_free_at = std::max(now(), gpu_.units_free_at) + work;
    if (gpu_.running++ == 0) gpu_.busy_since = now();
    simulated::sleep_for(gpu_.units_free_at + scale * gpu_.fixed + std::exchange(gpu_.stall, 0) - now());
    if (--gpu_.running == 0) gpu_.busy_time += now() - gpu_.busy_since;
    // Known requests, which time the device, are for 2 and 4.
    gpu_.answered += items.front().request_as<std::uint64_t>() > 4 ? items.size() : 0;
    square_items(items);
  }

 private:
  SimulatedGpu& gpu_;
};

class Gpu final : public engine::Device {
 public:
  explicit Gpu(SimulatedGpu& gpu) : gpu_(gpu) {}

  Traits traits() const override { return {"simulated", 0, false}; }
  std::size_t capacity(const Workload& /*workload*/) const override { return 16384; }
  std::vector<std::unique_ptr<engine::Stream>> open() override {
    ++gpu_.openings;
    simulated::sleep_for(gpu_.start_up);
    std::vector<std::unique_ptr<engine::Stream>> streams(4);
    for (auto& stream : streams) stream = std::make_unique<GpuStream>(gpu_);
    return streams;
  }

 private:
  SimulatedGpu& gpu_;
};

// The speeds of the IFMA code.
class Lanes final : public engine::VectorCode {
 public:
  explicit Lanes(const Simulation& simulation) : simulation_(simulation) {}

  std::string name() const override { return "simulated"; }
  std::vector<Speed> speeds(const Workload& workload) const override {
    if (is_frequent(workload)) return {{1, 24}, {32, 62}};
    return {{1, 3.2}, {2, 4.4}, {4, 8}, {8, 10.3}, {32, 10.6}};
  }
  std::size_t start_up_cost(const Workload& workload) const override { return is_frequent(workload) ? 0 : 16; }
  void run(const Workload& workload, std::span<Item> items) const override {
    const std::vector<Speed> all = speeds(workload);
    const Speed speed = *std::ranges::lower_bound(all, items.size(), {}, &Speed::requests);
    const double slowness = simulation_.vector_slowness * (items.size() > 1 ? simulation_.batch_slowness : 1);
    simulated::compute_for(slowness * Simulation::kDefaultCost * static_cast<double>(speed.requests) / speed.speed_up);
    square_items(items);
  }

 private:
  const Simulation& simulation_;
};

class Verifications final : public Squares {
 public:
  Verifications(std::size_t count, bool is_malformed) : Squares(5, count), is_malformed_(is_malformed) {}

  bool encode(std::size_t index, engine::RequestBuffer& requests) override {
    if (index % 64 == 63) simulated::compute_for(64 * 40e-9);
    return !is_malformed_ && Squares::encode(index, requests);
  }
  void compute(std::size_t index) override {
    simulated::compute_for(is_malformed_ ? 1e-6 : Simulation::kDefaultCost);
    Squares::compute(index);
  }
  bool was_typical(std::size_t /*index*/) const override { return !is_malformed_; }

 private:
  bool is_malformed_;
};

}  // namespace

struct Simulation::Job {
  Simulation& simulation;
  test::Job job;
};

Seconds Simulation::Tally::percentile(double share) {
  std::ranges::sort(latencies);
  return latencies.at(static_cast<std::size_t>(share * static_cast<double>(latencies.size() - 1)));
}

Simulation::Simulation(const Setup& setup) : gpus(setup.gpus.begin(), setup.gpus.end()), setup_(setup) {
  in_jobs(1, [](std::size_t) {});  // Its first use raises the limit on descriptors.
  simulated::start(setup.cores);
  engine::Options options = setup.options;
  options.cores = setup.cores;
  engine_.emplace(options, backends(setup));
}

Simulation::~Simulation() {
  stop_calling();
  const Thread ending([this] {
    engine::wake_sleepers(job_events_, 1);
    for (Thread& caller : callers_) caller.join();
    engine_.reset();
  });
  simulated::run_for(3600);
  EXPECT_EQ(simulated::thread_count(), 0U);
}

engine::Backends Simulation::backends(const Setup& setup) {
  const auto find = [this] {
    ++searches;
    std::vector<std::unique_ptr<engine::Device>> devices;
    devices.reserve(gpus.size());
    for (SimulatedGpu& gpu : gpus) devices.push_back(std::make_unique<Gpu>(gpu));
    return devices;
  };
  engine::Backends all{.finder = find, .vector_route = 1};
  vector_code_ = std::make_unique<Lanes>(*this);
  if (setup.has_vector_code) all.vector_codes.push_back(vector_code_.get());
  return all;
}

void Simulation::call(Seconds arrival) {
  const auto happens = [&](double share) { return std::bernoulli_distribution(share)(random_); };
  Verifications task(1, happens(setup_.malformed_share));
  engine_->run(happens(setup_.frequent_share) ? frequent_keys_ : new_keys_, task);
  if (!task.are_right()) ADD_FAILURE() << "a wrong answer";
  latencies_.push_back(now() - arrival);
}

void Simulation::set_jobs(std::size_t jobs) {
  for (wanted_jobs_ = jobs; repeating_jobs_ < jobs; ++repeating_jobs_) start_job(true);
}

void Simulation::add_bursts(std::size_t size, Seconds period) {
  callers_.emplace_back([this, size, period] {
    for (; !is_stopping_; simulated::sleep_for(period)) {
      for (std::size_t i = 0; i < size; ++i) start_job(false);
    }
  });
}

void Simulation::add_threads(std::size_t threads) {
  for (std::size_t i = 0; i < threads; ++i) {
    callers_.emplace_back([this] {
      simulated::compute_for(0);  // From now on it needs a core whenever it is awake.
      while (!is_stopping_) call(now());
    });
  }
}

void Simulation::add_arrays(std::size_t size) {
  callers_.emplace_back([this, size] {
    while (!is_stopping_) {
      Verifications task(size, false);
      engine_->run_array(setup_.frequent_share > 0.5 ? frequent_keys_ : new_keys_, task, size);
      EXPECT_TRUE(task.are_right());
    }
  });
}

void Simulation::start_job(bool repeats) {
  if (!std::exchange(has_event_loop_, true)) callers_.emplace_back([this] { run_event_loop(); });
  auto* job = new Job{*this, test::Job([this, repeats, arrival = now()] {
                        call(arrival);
                        if (!repeats) return;
                        while (!is_stopping_ && repeating_jobs_ <= wanted_jobs_) call(now());
                        --repeating_jobs_;
                      })};
  const auto on_answer = [](void* argument) {
    static_cast<Job*>(argument)->simulation.make_ready(*static_cast<Job*>(argument));
    return 1;
  };
  ASYNC_WAIT_CTX_set_callback(job->job.context(), on_answer, job);
  ++jobs_;
  make_ready(*job);
}

void Simulation::make_ready(Job& job) {
  ready_jobs_.push_back(&job);
  ++job_events_;
  engine::wake_sleepers(job_events_, 1);
}

void Simulation::run_event_loop() {
  while (!is_stopping_ || jobs_ > 0) {
    if (ready_jobs_.empty()) {
      engine::sleep_on(job_events_, job_events_, now() + 1);
      continue;
    }
    Job* job = ready_jobs_.front();
    ready_jobs_.pop_front();
    if (job->job.step()) {
      delete job;
      --jobs_;
    } else {
      simulated::compute_for(kJobSwitch);
    }
  }
}

Simulation::Tally Simulation::run_for(Seconds duration) {
  const auto read = [&] {
    return std::array{counter_of(*engine_, "square.cpu"), counter_of(*engine_, "square.vector"),
                      counter_of(*engine_, "square.fake"), counter_of(*engine_, "square.batches")};
  };
  for (SimulatedGpu& gpu : gpus) gpu.busy_time = 0, gpu.answered = 0;
  latencies_.clear();
  const auto before = read();
  simulated::run_for(duration);
  const auto after = read();
  return {after[0] - before[0], after[1] - before[1], after[2] - before[2], after[3] - before[3], duration, latencies_};
}

}  // namespace convoy::test
