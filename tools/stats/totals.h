// `convoy stats`: the live counters in a folder, summed by program.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "provider/runtime/live/layout.h"
#include "tools/library.h"

namespace convoy::tools {

struct Distribution {
  static constexpr std::size_t kBuckets = runtime::live::Histogram::kBuckets;

  // The largest value in a bucket. Infinity for the last.
  static double bound_of(std::size_t bucket);

  std::uint64_t count() const;
  double mean() const { return static_cast<double>(sum) / static_cast<double>(count()); }

  // The bound of the first bucket that brings the count to this share of all.
  double bound_for(double share) const;

  std::array<std::uint64_t, kBuckets> counts{};
  std::uint64_t sum = 0;
};

struct BatchTotals {
  std::string operation;
  std::string route;
  Distribution sizes;
  Distribution waits;  // Of each batch's oldest call, in microseconds. A batch that was never queued has none.
};

struct DeviceTotals {
  std::map<std::string_view, std::uint64_t> processes;  // The running ones, by the device's phase in each.
  std::uint64_t errors = 0;
  std::uint64_t last_error_time = 0;
  std::string last_error;
};

struct ProgramTotals {
  // By the names that a process's own have.
  Counters counters() const;

  // For each operation and route that has had a batch.
  std::vector<BatchTotals> batches() const;

  std::uint64_t processes = 0;  // Ended ones too.
  std::uint64_t faults = 0;
  std::uint64_t tables = 0;  // Of running processes.
  std::uint64_t table_bytes = 0;
  runtime::live::ByOperationAndOutcome<std::uint64_t> calls{};
  runtime::live::ByOperationAndRoute<Distribution> batch_sizes;
  runtime::live::ByOperationAndRoute<Distribution> waits;
  std::map<std::string, DeviceTotals> devices;
};

// All its text is printable.
struct Totals {
  std::map<std::string, ProgramTotals> programs;
  std::map<std::string, std::string> skipped;  // Why each of these files is of no use.
  std::vector<int> segments;                   // The ids of those that were read.
};

// Throws if the folder cannot be listed.
Totals read_totals(const std::string& folder);

// With `earlier`, it also says what has happened since.
std::string to_text(const Totals& totals, const Totals* earlier = nullptr);
std::string to_prometheus(const Totals& totals);

}  // namespace convoy::tools
