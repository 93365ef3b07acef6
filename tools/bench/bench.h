// `convoy bench`: Convoy against the best that the CPU can do, from one caller to a million items.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "tools/bench/report.h"

namespace convoy::tools::bench {

inline constexpr std::size_t kMostCallers = 4096;
inline constexpr std::size_t kLargestArray = 1'000'000;

struct Options {
  // Too short for figures worth quoting.
  static Options quick() { return {.callers = {1, 16}, .sizes = {1, 32}, .seconds = 0.02, .inputs = 1024}; }

  std::vector<std::string> operations;  // Names, or parts of names. Empty for all.
  std::vector<std::string> paths;       // From kPathNames. Empty for all.
  std::vector<std::size_t> callers = {1, 4, 16, 64, 256, 1024, kMostCallers};
  std::vector<std::size_t> sizes = {1, 16, 64, 256, 1024, 6400, 65536, kLargestArray};
  Seconds seconds = 0.25;      // For each row, after a third as long to warm up.
  std::size_t rounds = 0;      // If not 0, a row's time is cut into so many, in turn with the default provider's.
  std::size_t inputs = 65536;  // At least. So many keys in turn never earn a table on a device.
};

// A line for each: its name, and what one item is.
std::string describe_operations();

// Those that a name or part of a name selects.
std::vector<std::string> operations_matching(const std::string& filter);

// Calls `save` before the first operation and after each. A failure is noted in the report, and ends only its
// operation.
Report run_benchmarks(const Options& options, const std::function<void(const Report&)>& save);

}  // namespace convoy::tools::bench
