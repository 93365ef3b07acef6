#include "tools/json.h"

#include <openssl/crypto.h>

#include <nlohmann/json.hpp>

#include "convoy/convoy.h"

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

Json problem_json(const Problem& problem) {
  return {{"name", problem.name}, {"cause", problem.cause}, {"cure", problem.cure}};
}

}  // namespace

std::string to_json(const Diagnosis& diagnosis) {
  return line_of({{"ok", diagnosis.problems.empty()},
                  {"reaches_convoy", diagnosis.reaches_convoy},
                  {"version", convoy_version()},
                  {"module", module_path()},
                  {"openssl", OpenSSL_version(OPENSSL_VERSION)},
                  {"configuration", diagnosis.configuration},
                  {"devices", array_of(diagnosis.devices, device_json)},
                  {"problems", array_of(diagnosis.problems, problem_json)}});
}

std::string to_json(const RunReport& report) {
  return line_of({{"command", report.command},
                  {"exit_status", report.ending.exit_status},
                  {"signal", report.ending.signal},
                  {"processes", report.processes},
                  {"kept_folder", text_or_null(report.kept_folder)},
                  {"counters", report.counters}});
}

std::string error_json(const std::string& message) { return line_of({{"ok", false}, {"error", message}}); }

Counters counters_from_json(const std::string& line) {
  try {
    return Json::parse(line).get<Counters>();
  } catch (const Json::exception&) {
    return {};
  }
}

}  // namespace convoy::tools
