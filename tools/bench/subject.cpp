#include "tools/bench/subject.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <set>

#include "provider/runtime/backends.h"
#include "tools/bench/kernel_clock.h"
#include "tools/bench/patience.h"
#include "tools/text.h"

namespace convoy::tools::bench {
namespace {

// A size is left out if one round of it would take this many times as long as a row is given.
constexpr double kPatience = 16;
constexpr std::size_t kMostPoolBytes = std::size_t{1} << 30;

// One size of one path, ready to be timed for any length of time.
struct Trial {
  std::size_t items_per_call;
  std::function<Timing(Seconds)> run;
};

class Suite {
 public:
  Suite(Session& session, Subject& subject) : session_(session), subject_(subject) {
    grow_pool(std::max(session.options().inputs, session.options().callers.back()));
  }

  void baselines() {
    std::vector<Baseline> all = subject_.other_baselines();
    if (subject_.is_in_default_provider()) all.insert(all.begin(), evp(session_.plain_library()));
    for (const Baseline& baseline : all) {
      for (const std::size_t cores : std::set<std::size_t>{1, session_.report().machine.cores}) {
        measure({.path = Path::kBaseline, .size = cores, .by = baseline.name},
                callers_of(baseline, cores, time_threads));
      }
    }
  }

  void alone() {
    if (!subject_.is_in_default_provider()) return;
    session_.compare(subject_.evp_caller(session_.plain_library(), {0, 1, pool_}),
                     subject_.evp_caller(session_.convoy_library(), {0, 1, pool_}));
  }

  void callers(Path path) {
    start_devices();
    sweep(path, session_.options().callers, [&](std::size_t count) {
      return callers_of(evp(session_.convoy_library()), count, path == Path::kJobs ? time_jobs : time_threads);
    });
  }

  void arrays() {
    start_devices();
    sweep(Path::kArray, session_.options().sizes, [&](std::size_t size) {
      const auto run = repeated(size, [&](Range range, Timing& timing) {
        const Seconds start = engine::now();
        subject_.run_array(range);
        const Seconds time = engine::now() - start;
        timing.add(time, subject_.check_array(range));
      });
      return Trial{size, run};
    });
  }

  // On the first GPU that the settings choose.
  void kernel() {
    const runtime::Settings& settings = session_.settings();
    if (subject_.workload().traits().stays_on_cpu) return;
    if (!settings.service.empty()) return session_.note("kernel needs the GPU in this process, and not in a service");
    const std::vector<gpu::Adapter> adapters = runtime::gpu_adapters(settings.backend);
    const std::size_t index = settings.devices.empty() ? 0 : settings.devices.front();
    if (index >= adapters.size()) return;
    KernelClock clock(adapters[index], subject_.workload());
    if (!clock.is_ticking()) return session_.note("kernel needs a driver that times its launches");
    const Device device = describe_device(clock.traits());
    std::set<std::size_t> sizes;
    for (const std::size_t size : session_.options().sizes) sizes.insert(std::min(size, clock.capacity()));
    const auto trial_of = [&](std::size_t size) {
      const auto run = repeated(size, [&](Range range, Timing& timing) { run_batch(clock, range, timing); });
      // The median, since a batch that also builds a table is not the steady state.
      const auto steady = [run](Seconds duration) {
        Timing timing = run(duration);
        timing.elapsed = timing.percentile(0.5) * static_cast<double>(timing.latencies.size());
        return timing;
      };
      return Trial{size, steady};
    };
    sweep(Path::kKernel, {sizes.begin(), sizes.end()}, trial_of, &device);
  }

 private:
  void grow_pool(std::size_t count) {
    if (count <= pool_) return;
    session_.show_progress("making " + with_commas(count) + " inputs");
    pool_ = (count + Subject::kRun - 1) / Subject::kRun * Subject::kRun;
    subject_.resize_pool(pool_);
    std::atomic<std::size_t> next = 0;
    std::vector<std::future<void>> workers(session_.report().machine.cores);
    for (std::future<void>& worker : workers) {
      worker = std::async(std::launch::async, [&] {
        for (std::size_t first = 0; (first = next.fetch_add(Subject::kRun)) < pool_;) {
          subject_.make_inputs({first, Subject::kRun});
        }
      });
    }
    for (std::future<void>& worker : workers) worker.get();
  }

  Range next_range(std::size_t count) {
    if (next_ + count > pool_) next_ = 0;
    return {std::exchange(next_, next_ + count), count};
  }

  void start_devices() {
    if (subject_.workload().traits().stays_on_cpu) return;
    if (std::exchange(has_started_, true) || session_.report().machine.devices.empty()) return;
    // Enough work for the router to want a device, unless it has been told to use one anyway.
    const double worthwhile = 0.05 / subject_.workload().traits().cpu_seconds;
    const std::size_t count =
        std::min(pool_, session_.settings().engine.crossover.value_or(static_cast<std::size_t>(worthwhile) + 32));
    session_.wait_for_devices([&] {
      subject_.run_array({0, count});
      if (!subject_.check_array({0, count})) throw std::runtime_error("an array had a wrong answer");
    });
  }

  Baseline evp(OSSL_LIB_CTX* library) {
    return {kDefaultProvider, 1, [this, library](Turns turns) { return subject_.evp_caller(library, turns); }};
  }

  Trial callers_of(const Baseline& kind, std::size_t count, Timing (*time)(std::span<const Call>, Seconds)) {
    std::vector<Call> calls(count);
    for (std::size_t i = 0; i < count; ++i) calls[i] = kind.caller({i, count, pool_});
    return {kind.items_per_call, [time, calls = std::move(calls)](Seconds duration) { return time(calls, duration); }};
  }

  Row measure(const Row& row, const Trial& trial, const Device* device = nullptr) {
    const bool takes_turns = session_.options().rounds > 0 && row.path != Path::kBaseline &&
                             row.path != Path::kKernel && subject_.is_in_default_provider();
    const Call reference = takes_turns ? subject_.evp_caller(session_.plain_library(), {0, 1, pool_}) : Call();
    return session_.measure(row, trial.items_per_call, trial.run, reference, device);
  }

  // Takes fresh inputs each time, for as long as it is asked to.
  std::function<Timing(Seconds)> repeated(std::size_t count, std::function<void(Range, Timing&)> once) {
    grow_pool(count);
    return [this, count, once = std::move(once)](Seconds duration) {
      Timing timing;
      const Seconds end = engine::now() + duration;
      while (timing.latencies.empty() || engine::now() < end) once(next_range(count), timing);
      return timing;
    };
  }

  void run_batch(KernelClock& clock, Range range, Timing& timing) {
    requests_.clear();
    for (std::size_t i = 0; i < range.count; ++i) subject_.add_request(range.first + i, requests_);
    std::vector<engine::Item> items(range.count);
    for (std::size_t i = 0; i < range.count; ++i) items[i] = requests_[i];
    const Seconds time = clock.run(items);
    bool is_right = true;
    for (std::size_t i = 0; i < range.count; ++i) is_right &= subject_.is_answer(range.first + i, items[i]);
    timing.add(time, is_right);
  }

  void sweep(Path path, const std::vector<std::size_t>& sizes, const std::function<Trial(std::size_t)>& trial_of,
             const Device* device = nullptr) {
    const Seconds patience = std::max(1.0, kPatience * session_.options().seconds);
    const auto rate_at = [&](std::size_t size) {
      const Trial trial = trial_of(size);
      return trial.run(session_.options().seconds / 3).calls_per_second() * static_cast<double>(trial.items_per_call);
    };
    std::size_t last = 0;
    double rate = engine::kForever;
    for (const std::size_t size : sizes) {
      const std::string what = name_of(path) + " from " + with_commas(size) + " at once";
      if (size * subject_.workload().traits().item_bytes > kMostPoolBytes)
        return session_.note(what + " needs over 1 GiB");
      if (const auto time = time_if_too_long(size, last, rate, patience, rate_at))
        return session_.note(what + " would take about " + with_prefix(*time, "s") + " a round");
      const Row row = measure({.path = path, .size = size}, trial_of(size), device);
      // Callers that compute for themselves do not queue, so they stop on time however many there are.
      const bool is_queued = path == Path::kArray || row.is_mostly_offloaded();
      last = size;
      rate = is_queued ? row.rate : engine::kForever;
    }
  }

  Session& session_;
  Subject& subject_;
  std::size_t pool_ = 0;
  std::size_t next_ = 0;
  bool has_started_ = false;
  engine::RequestBuffer requests_;
};

}  // namespace

void measure_every_path(Session& session, Subject& subject) {
  Suite suite(session, subject);
  if (session.wants(Path::kBaseline)) suite.baselines();
  if (session.wants(Path::kAlone)) suite.alone();
  if (session.wants(Path::kJobs)) suite.callers(Path::kJobs);
  if (session.wants(Path::kThreads)) suite.callers(Path::kThreads);
  if (session.wants(Path::kArray)) suite.arrays();
  if (session.wants(Path::kKernel)) suite.kernel();
}

}  // namespace convoy::tools::bench
