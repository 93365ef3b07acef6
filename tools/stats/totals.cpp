#include "tools/stats/totals.h"

#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <csignal>
#include <fstream>
#include <numeric>
#include <sstream>
#include <system_error>

#include "core/engine/counters.h"
#include "provider/runtime/live/segment.h"
#include "provider/runtime/printable.h"
#include "provider/runtime/settings.h"

namespace convoy::tools {
namespace {

namespace live = runtime::live;

// Whether the process that had this pid at that second since the boot is still running.
bool is_running(std::uint64_t pid, std::uint64_t moment) {
  if (pid == 0 || pid > INT_MAX) return false;
  std::ifstream file("/proc/" + std::to_string(pid) + "/stat");
  if (!file) return kill(static_cast<pid_t>(pid), 0) != 0 && errno == EPERM;  // /proc may hide other users.

  // These are the fields of proc(5), after a name that may have anything in it.
  constexpr int kState = 3, kThreads = 20, kStartTime = 22;
  std::string text;
  std::getline(file, text, '\0');
  std::istringstream rest(text.substr(text.rfind(')') + 1));
  std::array<std::string, kStartTime + 1> fields;
  for (int field = kState; field <= kStartTime; ++field) rest >> fields[field];
  if (!rest || (fields[kState] == "Z" && fields[kThreads] == "1")) return false;
  return std::stoull(fields[kStartTime]) / sysconf(_SC_CLK_TCK) <= moment;
}

void add_up(const live::ByOperationAndRoute<live::Histogram>& histograms,
            live::ByOperationAndRoute<Distribution>& totals) {
  for (std::size_t operation = 0; operation < live::kOperations; ++operation) {
    for (std::size_t route = 0; route < live::kRoutes; ++route) {
      const live::Histogram& histogram = histograms[operation][route];
      Distribution& total = totals[operation][route];
      std::ranges::transform(total.counts, histogram.counts, total.counts.begin(), std::plus<std::uint64_t>());
      total.sum += histogram.sum;
    }
  }
}

void add_up(const live::Errors& errors, DeviceTotals& total) {
  total.errors += errors.count;
  if (errors.last_time <= total.last_error_time) return;
  total.last_error_time = errors.last_time;
  total.last_error = runtime::printable(errors.last.get());
}

void add_up(const live::Program& program, ProgramTotals& total) {
  total.processes += program.processes;
  total.faults += program.faults;
  add_up(program.waits, total.waits);
  for (const live::Shard& shard : program.shards) {
    add_up(shard.batch_sizes, total.batch_sizes);
    for (std::size_t operation = 0; operation < live::kOperations; ++operation) {
      auto& calls = total.calls[operation];
      std::ranges::transform(calls, shard.calls[operation], calls.begin(), std::plus<std::uint64_t>());
    }
  }
  for (std::size_t device = 0; device < live::Program::kMostDevices; ++device) {
    if (program.devices.has(device))
      add_up(program.errors[device], total.devices[runtime::printable(program.devices[device])]);
  }
}

void add_up(const live::Holdings& record, const live::Program& program, ProgramTotals& total) {
  total.tables += record.tables;
  total.table_bytes += record.table_bytes;
  std::uint64_t phases = record.phases;
  for (std::size_t device = 0; phases != 0; ++device, phases >>= live::Holdings::kPhaseBits) {
    const std::size_t phase = phases & live::Holdings::kPhaseMask;
    if (phase == 0 || phase >= engine::Monitor::kPhaseNames.size()) continue;
    ++total.devices[runtime::printable(program.devices[device])].processes[engine::Monitor::kPhaseNames[phase]];
  }
}

void add_up(const live::Segment& segment, Totals& totals) {
  const auto total_of = [&](std::size_t program) -> auto& {
    return totals.programs[runtime::printable(segment.names[program])];
  };
  for (std::size_t program = 0; program < segment.programs.size(); ++program) {
    if (segment.names.has(program)) add_up(segment.programs[program], total_of(program));
  }

  std::map<std::uint64_t, const live::Holdings*> latest;  // By pid. A process that execs leaves its old record.
  for (const live::Holdings& record : segment.holdings) {
    if (record.ticket == 0) continue;
    const live::Holdings*& known = latest[record.pid];
    if (!known || known->ticket < record.ticket) known = &record;
  }
  for (const auto& [pid, record] : latest) {
    const std::size_t program = record->program;
    if (program >= segment.programs.size() || !is_running(pid, record->taken_at)) continue;
    add_up(*record, segment.programs[program], total_of(program));
  }
}

}  // namespace

double Distribution::bound_of(std::size_t bucket) {
  return bucket + 1 < kBuckets ? std::ldexp(1, static_cast<int>(bucket)) : INFINITY;
}

std::uint64_t Distribution::count() const { return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0}); }

double Distribution::bound_for(double share) const {
  double left = share * static_cast<double>(count());
  std::size_t bucket = 0;
  while (bucket + 1 < kBuckets && (left -= static_cast<double>(counts[bucket])) > 0) ++bucket;
  return bound_of(bucket);
}

Counters ProgramTotals::counters() const {
  engine::Counters replayed(runtime::Settings().engine);
  for (std::size_t operation = 0; operation < live::kOperations; ++operation) {
    for (std::size_t outcome = 0; outcome < live::kOutcomes; ++outcome) {
      replayed.count_calls(operation, static_cast<engine::Reason>(outcome), calls[operation][outcome]);
    }
  }
  Counters named;
  for (const auto& [name, value] : replayed.read()) named[name] = value;
  for (const BatchTotals& each : batches()) named[each.operation + ".batches"] += each.sizes.count();
  named["device_faults"] = faults;
  return named;
}

std::vector<BatchTotals> ProgramTotals::batches() const {
  std::vector<BatchTotals> all;
  for (std::size_t operation = 0; operation < live::kOperations; ++operation) {
    for (std::size_t route = 0; route < live::kRoutes; ++route) {
      if (batch_sizes[operation][route].count() == 0) continue;
      all.push_back({std::string(kOperationNames[operation]), std::string(kRouteNames[route]),
                     batch_sizes[operation][route], waits[operation][route]});
    }
  }
  return all;
}

Totals read_totals(const std::string& folder) {
  std::error_code error;
  const std::filesystem::directory_iterator files(folder, error);
  if (error) throw std::system_error(error, "cannot list " + folder);
  Totals totals;
  for (const std::filesystem::path& file : files) {
    try {
      const live::Attached attached = live::attach_segment_of(file);
      totals.segments.push_back(attached.id);
      add_up(*attached.segment, totals);
    } catch (const std::runtime_error& problem) {
      totals.skipped[runtime::printable(file.filename().native())] = problem.what();
    }
  }
  return totals;
}

}  // namespace convoy::tools
