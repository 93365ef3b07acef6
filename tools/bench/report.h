// What `convoy bench` measured, and on what.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/engine/system.h"
#include "tools/library.h"

namespace convoy::tools::bench {

using engine::Seconds;

// The way by which work reaches the arithmetic. Figures of different paths are never mixed.
enum class Path : std::size_t { kBaseline, kAlone, kJobs, kThreads, kArray, kKernel };
inline constexpr std::array<std::string_view, 6> kPathNames = {"baseline", "alone", "jobs",
                                                               "threads",  "array", "kernel"};
inline std::string name_of(Path path) { return std::string(kPathNames[static_cast<std::size_t>(path)]); }

// A stand-in is OpenCL on a CPU, or the CUDA emulator. Its figures are not a GPU's.
enum class Hardware : std::size_t { kCpu, kGpu, kStandIn };
inline constexpr std::array<std::string_view, 3> kHardwareNames = {"cpu", "gpu", "stand-in"};

struct Device {
  std::string name;
  std::string route;
  Hardware hardware;
};

struct Machine {
  std::string processor;
  std::size_t cores;
  std::string openssl;
  std::vector<Device> devices;
  std::vector<std::string> variables;  // Each CONVOY_* that is set, as NAME=VALUE.
};

inline constexpr const char* kDefaultProvider = "default provider";  // As a row's `by`.

struct Row {
  std::string operation;
  Path path;
  std::size_t size;  // Callers, or items in an array or a batch.
  std::string by = "convoy";
  double rate = 0;  // Items a second.
  Seconds p50 = 0;  // Of one call, array or batch.
  Seconds p99 = 0;
  std::uint64_t samples = 0;
  Counters routes;  // How many items each route answered. Empty for a baseline.
  std::uint64_t batches = 0;
  Hardware hardware = Hardware::kCpu;
  std::optional<double> ratio;  // To one core of the default provider: the median of alternating rounds.

  std::uint64_t items() const;
  std::uint64_t offloaded() const;
  bool is_mostly_offloaded() const { return 2 * offloaded() > items(); }
};

// One caller, with Convoy and without, in alternating rounds.
struct Comparison {
  std::string operation;
  double without;  // Calls a second, over all rounds.
  double with;
  double ratio;  // The median over the rounds.
  std::size_t rounds;
};

struct Crossover {
  const Row* row;
  const Row* baseline;
};

struct Report {
  // In the order in which they were measured.
  std::vector<std::string> operations() const;
  std::vector<const Row*> rows_of(const std::string& operation, Path path) const;

  // The first baseline on as many cores as the path's callers can use: one for jobs, and otherwise all. May be null.
  const Row* baseline_for(const std::string& operation, Path path) const;

  // The smallest size from which on the path is mostly offloaded, and beats that baseline.
  std::optional<Crossover> crossover(const std::string& operation, Path path) const;

  Machine machine;
  std::vector<std::pair<std::string, std::string>> titles;  // Each operation that was begun, and what one item is.
  std::vector<Row> rows;
  std::vector<Comparison> comparisons;
  std::vector<std::string> notes;      // What was left out, and why.
  std::vector<std::string> warnings;   // The operations that ran on a busy machine.
  std::vector<std::string> failures;   // Wrong answers, faults and errors.
  std::vector<std::string> published;  // Figures beside those of a paper.
};

inline constexpr std::array<Path, 3> kCallersPaths = {Path::kJobs, Path::kThreads, Path::kArray};

// "default provider, 16 cores".
std::string describe_baseline(const Row& baseline);
std::string describe(const Machine& machine);

std::string to_text(const Report& report);
std::string to_svg(const Report& report);

}  // namespace convoy::tools::bench
