// Live counters in Prometheus's text format.
#include <cmath>
#include <span>

#include "core/engine/monitor.h"
#include "provider/runtime/printable.h"
#include "tools/stats/totals.h"
#include "tools/text.h"

namespace convoy::tools {
namespace {

// The format wants each metric's samples together.
struct Metric {
  Metric(const char* short_name, const char* type, const char* help)
      : name(std::string("convoy_") + short_name),
        text(formatted("# HELP %s %s\n# TYPE %s %s\n", name.c_str(), help, name.c_str(), type)) {}

  void add(const std::string& labels, std::uint64_t value) { add("", labels, std::to_string(value)); }

  // `unit` is that of its values, in the metric's own.
  void add(const std::string& labels, const Distribution& distribution, double unit) {
    std::uint64_t count = 0;
    for (std::size_t bucket = 0; bucket < Distribution::kBuckets; ++bucket) {
      const double bound = Distribution::bound_of(bucket) * unit;
      count += distribution.counts[bucket];
      add("_bucket", labels + (std::isinf(bound) ? ",le=\"+Inf\"" : formatted(",le=\"%g\"", bound)),
          std::to_string(count));
    }
    add("_sum", labels, formatted("%.15g", static_cast<double>(distribution.sum) * unit));
    add("_count", labels, std::to_string(count));
  }

  void add(const char* suffix, const std::string& labels, const std::string& value) {
    text += name + suffix + (labels.empty() ? " " : "{" + labels + "} ") + value + "\n";
  }

  std::string name;
  std::string text;
};

std::string label(const char* name, std::string_view value) {
  return std::string(",") + name + "=" + runtime::in_quotes(value);
}

class Exposition {
 public:
  explicit Exposition(const Totals& totals) {
    skipped_.add("", totals.skipped.size());
    for (const auto& [name, program] : totals.programs) add_program("program=" + runtime::in_quotes(name), program);
  }

  std::string text() const {
    return calls_.text + reasons_.text + sizes_.text + waits_.text + faults_.text + processes_.text + tables_.text +
           table_bytes_.text + states_.text + errors_.text + last_error_.text + skipped_.text;
  }

 private:
  void add_program(const std::string& labels, const ProgramTotals& program) {
    for (std::size_t operation = 0; operation < program.calls.size(); ++operation) {
      add_calls(labels + label("operation", kOperationNames[operation]), program.calls[operation]);
    }
    for (const BatchTotals& batches : program.batches()) {
      const std::string of_batches = labels + label("operation", batches.operation) + label("route", batches.route);
      sizes_.add(of_batches, batches.sizes, 1);
      waits_.add(of_batches, batches.waits, 1e-6);
    }
    faults_.add(labels, program.faults);
    processes_.add(labels, program.processes);
    tables_.add(labels, program.tables);
    table_bytes_.add(labels, program.table_bytes);
    for (const auto& [name, device] : program.devices) add_device(labels + label("device", name), device);
  }

  // Zeros too, since a rule cannot compare a series that is absent.
  void add_calls(const std::string& labels, std::span<const std::uint64_t> by_outcome) {
    std::uint64_t on_cpu = 0;
    for (std::size_t reason = 0; reason < engine::kReasonNames.size(); ++reason) {
      reasons_.add(labels + label("reason", engine::kReasonNames[reason]), by_outcome[reason]);
      on_cpu += by_outcome[reason];
    }
    for (std::size_t route = 0; route < kRouteNames.size(); ++route) {
      calls_.add(labels + label("route", kRouteNames[route]), by_outcome[engine::Outcome::route(route).index()]);
    }
    calls_.add(labels + label("route", "cpu"), on_cpu);
  }

  void add_device(const std::string& labels, const DeviceTotals& device) {
    for (const std::string_view phase : std::span(engine::Monitor::kPhaseNames).subspan(1)) {
      states_.add(labels + label("state", phase), device.processes.contains(phase) ? device.processes.at(phase) : 0);
    }
    errors_.add(labels, device.errors);
    if (device.errors > 0) last_error_.add(labels + label("error", device.last_error), device.last_error_time);
  }

  Metric calls_{"calls_total", "counter", "Calls and array items, by the route that answered."};
  Metric reasons_{"cpu_calls_total", "counter", "Calls that the default provider answered, by reason."};
  Metric sizes_{"batch_size", "histogram", "Requests in a batch."};
  Metric waits_{"queue_wait_seconds", "histogram", "How long the oldest call of a batch was queued."};
  Metric faults_{"device_faults_total", "counter", "Batches thrown away, and failed starts and self-tests."};
  Metric processes_{"processes_total", "counter", "Processes that have counted, ended ones included."};
  Metric tables_{"key_tables", "gauge", "Tables for frequent keys that running processes hold."};
  Metric table_bytes_{"key_table_bytes", "gauge", "The memory of those tables."};
  Metric states_{"device_processes", "gauge", "Running processes in which a device is in this state."};
  Metric errors_{"device_errors_total", "counter", "Times that a device has failed."};
  Metric last_error_{"device_last_error_timestamp_seconds", "gauge", "When a device last failed, and how."};
  Metric skipped_{"skipped_files", "gauge", "Files in the folder that could not be read."};
};

}  // namespace

std::string to_prometheus(const Totals& totals) { return Exposition(totals).text(); }

}  // namespace convoy::tools
