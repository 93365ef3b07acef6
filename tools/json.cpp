#include "tools/json.h"

#include <openssl/crypto.h>

#include <nlohmann/json.hpp>

#include "convoy/convoy.h"
#include "provider/runtime/identity.h"

namespace convoy::tools {
namespace {

using Json = nlohmann::ordered_json;

std::string line_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"; }

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <class T, class Convert>
Json array_of(const std::vector<T>& values, const Convert& convert) {
  Json array = Json::array();
  for (const T& value : values) array.push_back(convert(value));
  return array;
}

Json device_json(const DeviceFinding& device) {
  const auto test_json = [](const SelfTest& test) -> Json {
    return {{"workload", test.workload}, {"passed", test.failure.empty()}, {"failure", text_or_null(test.failure)}};
  };
  return {{"name", device.name},
          {"route", device.route},
          {"is_gpu", device.is_gpu},
          {"is_chosen", device.is_chosen},
          {"self_tests", array_of(device.self_tests, test_json)}};
}

Json setting_json(const SettingInForce& setting) {
  return {{"name", setting.name}, {"value", setting.value}, {"source", setting.source}};
}

Json problem_json(const Problem& problem) {
  return {{"name", problem.name}, {"cause", problem.cause}, {"cure", problem.cure}};
}

std::string_view name_of(bench::Hardware hardware) { return bench::kHardwareNames[static_cast<std::size_t>(hardware)]; }

Json machine_json(const bench::Machine& machine) {
  const auto device = [](const bench::Device& each) -> Json {
    return {{"name", each.name}, {"route", each.route}, {"hardware", name_of(each.hardware)}};
  };
  return {{"processor", machine.processor},
          {"cores", machine.cores},
          {"openssl", machine.openssl},
          {"devices", array_of(machine.devices, device)},
          {"variables", machine.variables}};
}

Json row_json(const bench::Row& row) {
  Json json = {{"operation", row.operation}, {"path", name_of(row.path)},        {"by", row.by},
               {"at_once", row.size},        {"per_second", row.rate},           {"p50_seconds", row.p50},
               {"p99_seconds", row.p99},     {"samples", row.samples},           {"routes", row.routes},
               {"batches", row.batches},     {"hardware", name_of(row.hardware)}};
  if (row.ratio) json["times_one_core"] = *row.ratio;
  return json;
}

Json comparison_json(const bench::Comparison& comparison) {
  return {{"operation", comparison.operation},
          {"without_convoy", comparison.without},
          {"with_convoy", comparison.with},
          {"ratio", comparison.ratio},
          {"rounds", comparison.rounds}};
}

Json crossovers_json(const bench::Report& report) {
  Json all = Json::array();
  for (const std::string& operation : report.operations()) {
    for (const bench::Path path : bench::kCallersPaths) {
      const auto crossover = report.crossover(operation, path);
      if (!crossover) continue;
      all.push_back({{"operation", operation},
                     {"path", name_of(path)},
                     {"at_once", crossover->row->size},
                     {"ahead_of", describe_baseline(*crossover->baseline)}});
    }
  }
  return all;
}

Json distribution_json(const Distribution& distribution) {
  return {{"count", distribution.count()}, {"sum", distribution.sum}, {"buckets", distribution.counts}};
}

Json batches_json(const BatchTotals& batches) {
  return {{"operation", batches.operation},
          {"route", batches.route},
          {"sizes", distribution_json(batches.sizes)},
          {"waits_us", distribution_json(batches.waits)}};
}

Json program_json(const ProgramTotals& program) {
  Json devices = Json::object();
  for (const auto& [name, device] : program.devices) {
    devices[name] = {{"states", device.processes},
                     {"errors", device.errors},
                     {"last_error", text_or_null(device.last_error)},
                     {"last_error_time", device.errors > 0 ? Json(device.last_error_time) : Json()}};
  }
  return {{"processes", program.processes},
          {"counters", program.counters()},
          {"batches", array_of(program.batches(), batches_json)},
          {"tables", program.tables},
          {"table_bytes", program.table_bytes},
          {"devices", devices}};
}

}  // namespace

std::string to_json(const Diagnosis& diagnosis) {
  return line_of({{"ok", diagnosis.problems.empty()},
                  {"reaches_convoy", diagnosis.reaches_convoy},
                  {"version", convoy_version()},
                  {"module", module_path()},
                  {"openssl", OpenSSL_version(OPENSSL_VERSION)},
                  {"configuration", diagnosis.configuration},
                  {"settings", array_of(diagnosis.settings, setting_json)},
                  {"devices", array_of(diagnosis.devices, device_json)},
                  {"notes", diagnosis.notes},
                  {"problems", array_of(diagnosis.problems, problem_json)}});
}

std::string to_json(const RunReport& report) {
  return line_of({{"command", report.command},
                  {"exit_status", report.ending.exit_status},
                  {"signal", report.ending.signal},
                  {"processes", report.processes},
                  {"kept_folder", text_or_null(report.kept_folder)},
                  {"warnings", array_of(report.warnings, problem_json)},
                  {"counters", report.counters}});
}

std::string to_json(const bench::Report& report) {
  return line_of({{"ok", report.failures.empty()},
                  {"version", convoy_version()},
                  {"machine", machine_json(report.machine)},
                  {"rows", array_of(report.rows, row_json)},
                  {"alone", array_of(report.comparisons, comparison_json)},
                  {"crossovers", crossovers_json(report)},
                  {"beside_published", report.published},
                  {"left_out", report.notes},
                  {"warnings", report.warnings},
                  {"failures", report.failures}});
}

std::string to_json(const Totals& totals) {
  Json programs = Json::object();
  for (const auto& [name, program] : totals.programs) programs[name] = program_json(program);
  return line_of({{"ok", true}, {"time", runtime::unix_time()}, {"programs", programs}, {"skipped", totals.skipped}});
}

std::string error_json(const std::string& message) { return line_of({{"ok", false}, {"error", message}}); }

}  // namespace convoy::tools
