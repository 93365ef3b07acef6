#include "tools/bench/session.h"

#include <openssl/evp.h>
#include <openssl/provider.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <random>
#include <stdexcept>

#include "tools/extension.h"
#include "tools/text.h"

namespace convoy::tools::bench {
namespace {

constexpr Seconds kGrace = 3;
constexpr double kBusyShare = 0.15;  // Of the cores. The kernel samples, so less may be noise.
constexpr Seconds kRound = 0.0005;
constexpr double kRowsPerComparison = 4;  // In time: a ratio must be good to a percent.

OSSL_LIB_CTX* load_convoy() {
  OSSL_LIB_CTX* library = OSSL_LIB_CTX_new();
  require(OSSL_PROVIDER_load(library, module_path().c_str()) && OSSL_PROVIDER_load(library, "default") &&
              EVP_set_default_properties(library, kPreference),
          "cannot load Convoy");
  return library;
}

Options in_order(Options options) {
  std::ranges::sort(options.callers);
  std::ranges::sort(options.sizes);
  return options;
}

Counters grown_since(const Counters& before) {
  Counters grown = read_counters();
  for (auto& [name, count] : grown) count -= before.at(name);
  return grown;
}

void add_routes(const Counters& grown, const Machine& machine, Row& row) {
  for (const auto& [name, count] : grown) {
    const std::string last = name.substr(name.find('.') + 1);
    if (last == "batches") row.batches += count;
    if (count > 0 && (last == "cpu" || std::ranges::count(kRouteNames, last))) row.routes[last] += count;
  }
  for (const Device& device : machine.devices) {
    if (row.routes.contains(device.route)) row.hardware = std::max(row.hardware, device.hardware);
  }
}

// The CPU would hide them, at the cost of the figures.
void refuse_faults(const Counters& grown) {
  if (grown.at("device_faults") + grown.at("cpu_because.fault") == 0) return;
  throw std::runtime_error("a device failed or missed its deadline. CONVOY_LOG=stderr says how");
}

Timing checked(Timing timing) {
  if (timing.wrong == 0) return timing;
  throw std::runtime_error(
      formatted("%s of %zu calls had a wrong answer", with_commas(timing.wrong).c_str(), timing.latencies.size()));
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// One side of a comparison.
class Contender {
 public:
  explicit Contender(const Call& call) : call_(call) { checked(time_alone(call, kRound)); }

  // Returns the round's rate.
  double round() {
    const Timing timing = checked(time_alone(call_, kRound));
    calls_ += timing.latencies.size();
    elapsed_ += timing.elapsed;
    return timing.calls_per_second();
  }
  double rate() const { return static_cast<double>(calls_) / elapsed_; }

 private:
  const Call& call_;
  std::size_t calls_ = 0;
  Seconds elapsed_ = 0;
};

}  // namespace

Session::Session(Options options)
    : options_(in_order(std::move(options))),
      settings_(runtime::read_settings([](const char*) { return nullptr; })),
      report_{describe_machine(settings_)},
      plain_library_(OSSL_LIB_CTX_new()),
      convoy_library_(load_convoy()) {
  const bool is_named = settings_.backend != runtime::Backend::kAuto && settings_.backend != runtime::Backend::kNone;
  // The CPU code stays on beside a GPU that is named, and does not stand for it.
  const auto is_its = [&](const Device& device) {
    return settings_.backend == runtime::backend_of(kVector) || device.route != kRouteNames[kVector];
  };
  if (is_named && std::ranges::none_of(report_.machine.devices, is_its)) {
    throw std::runtime_error("that back end has no device here. `convoy doctor` lists those that there are");
  }
}

bool Session::wants(Path path) const {
  return options_.paths.empty() || std::ranges::count(options_.paths, name_of(path)) > 0;
}

void Session::begin(const std::string& operation, const std::string& title, const std::string& place) {
  report_.titles.emplace_back(operation, title);
  operation_ = operation;
  place_ = place;
  if (!isatty(STDERR_FILENO)) std::fprintf(stderr, "%s %s\n", place_.c_str(), operation_.c_str());
  show_progress("making inputs");
}

void Session::end() {
  if (isatty(STDERR_FILENO)) std::fputs("\r\033[K", stderr);
  const std::size_t cores = report_.machine.cores;
  const double taken = others_.cores_taken(cores).value_or(0);
  if (taken < kBusyShare * static_cast<double>(cores)) return;
  const std::string& warning = report_.warnings.emplace_back(
      formatted("%s: other programs took %.1f of %zu core%s, so its figures may be too low", operation_.c_str(), taken,
                cores, cores == 1 ? "" : "s"));
  std::fprintf(stderr, "convoy: the machine is busy. %s\n", warning.c_str());
}

void Session::show_progress(const std::string& step) const {
  if (isatty(STDERR_FILENO))
    std::fprintf(stderr, "\r\033[K%s %s: %s", place_.c_str(), operation_.c_str(), step.c_str());
}

void Session::note(const std::string& text) { report_.notes.push_back(operation_ + ": " + text); }
void Session::compare_with_published(const std::string& text) { report_.published.push_back(operation_ + ": " + text); }
void Session::fail(const std::string& text) { report_.failures.push_back(operation_ + ": " + text); }

Row Session::measure(Row row, std::size_t items_per_call, const std::function<Timing(Seconds)>& run,
                     const Call& reference, const Device* device) {
  row.operation = operation_;
  show_progress(name_of(row.path) + " " + with_commas(row.size));
  const Counters at_first = read_counters();
  checked(run(options_.seconds / 3));
  const Counters before = read_counters();
  const std::size_t rounds = reference ? options_.rounds : 1;
  const Seconds round_time = options_.seconds / static_cast<double>(rounds);
  Timing timing;
  std::vector<double> ratios;
  for (std::size_t i = 0; i < rounds; ++i) {
    const Timing round = checked(run(round_time));
    timing.latencies.insert(timing.latencies.end(), round.latencies.begin(), round.latencies.end());
    timing.elapsed += round.elapsed;
    if (reference) {
      ratios.push_back(round.calls_per_second() / checked(time_alone(reference, round.elapsed)).calls_per_second());
    }
  }
  refuse_faults(grown_since(at_first));

  row.rate = timing.calls_per_second() * static_cast<double>(items_per_call);
  if (reference) row.ratio = median(ratios) * static_cast<double>(items_per_call);
  row.p50 = timing.percentile(0.5);
  row.p99 = timing.percentile(0.99);
  row.samples = timing.latencies.size();
  add_routes(grown_since(before), report_.machine, row);
  if (device) {
    row.by = device->name;
    row.routes[device->route] = row.samples * items_per_call;
    row.hardware = device->hardware;
  }
  return report_.rows.emplace_back(std::move(row));
}

void Session::compare(const Call& without, const Call& with) {
  show_progress("alone");
  Contender plain{without}, convoy{with};
  std::vector<double> ratios;
  std::mt19937 coin;  // A fixed order could keep step with the scheduler.
  const Seconds end = engine::now() + kRowsPerComparison * options_.seconds;
  while (ratios.empty() || engine::now() < end) {
    const bool is_plain_first = coin() % 2 == 0;
    const double first = (is_plain_first ? plain : convoy).round();
    const double second = (is_plain_first ? convoy : plain).round();
    ratios.push_back(is_plain_first ? second / first : first / second);
  }
  report_.comparisons.push_back({operation_, plain.rate(), convoy.rate(), median(ratios), ratios.size()});
}

// A driver starts only under lasting demand, and no counter says that it is starting while vector code takes the work.
// So the work goes on until a GPU takes some, or has had time to.
void Session::wait_for_devices(const std::function<void()>& work) const {
  show_progress("starting the devices");
  const auto is_device = [](const Device& device) { return device.hardware != Hardware::kCpu; };
  const bool has_device = std::ranges::any_of(report_.machine.devices, is_device) && !settings_.engine.crossover;
  for (const Seconds start = engine::now(); engine::now() < start + settings_.engine.start_deadline;) {
    const Counters before = read_counters();
    work();
    const Counters grown = grown_since(before);
    refuse_faults(grown);
    Row round{};
    add_routes(grown, report_.machine, round);
    const bool awaits_device = has_device && round.hardware == Hardware::kCpu && engine::now() < start + kGrace;
    if (grown.at("cpu_because.starting") == 0 && !awaits_device) return;
  }
  throw std::runtime_error("the devices did not start in time");
}

}  // namespace convoy::tools::bench
