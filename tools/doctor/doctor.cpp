#include "tools/doctor/doctor.h"

#include <openssl/crypto.h>

#include <algorithm>
#include <stdexcept>

#include "convoy/convoy.h"
#include "tools/library.h"
#include "tools/text.h"

namespace convoy::tools {
namespace {

std::string describe(const DeviceFinding& device) {
  std::string text = "  " + device.name + " (" + device.route + (device.is_gpu ? ")" : ", not a GPU)");
  if (!device.is_chosen) return text + ": not chosen by the settings\n";
  std::vector<Cells> rows;
  rows.reserve(device.self_tests.size());
  for (const auto& [workload, failure] : device.self_tests) {
    rows.push_back({workload, failure.empty() ? "passed" : "FAILED: " + failure});
  }
  return text + "\n" + columns(rows, "ll", "    ");
}

}  // namespace

Diagnosis diagnose(const std::string& application) {
  Diagnosis diagnosis;
  Configuration host;
  try {
    host = Configuration::active(application);
  } catch (const std::runtime_error& problem) {
    diagnosis.problems.push_back({"unreadable", problem.what(), "Fix the file: until then OpenSSL ignores all of it"});
    return diagnosis;
  }
  diagnosis.configuration = host.path;
  diagnosis.problems = ignored_settings(host);
  list_settings(host, diagnosis);
  note_hardware_providers(host, diagnosis);
  note_old_libraries(diagnosis);
  try {
    const runtime::Settings settings = host.settings();
    check_outputs(settings, diagnosis);
    check_reach(host, diagnosis);
    check_devices(settings, diagnosis);
  } catch (const runtime::BadSetting& problem) {
    const bool is_misspelt = std::ranges::count(diagnosis.settings, problem.key, &SettingInForce::name) == 0;
    if (is_misspelt) return diagnosis;  // That has been reported.
    diagnosis.problems.push_back({"bad_setting", problem.what(), "Correct it: until then Convoy offloads nothing"});
  }
  return diagnosis;
}

std::string to_text(const Diagnosis& diagnosis) {
  std::string text = columns({{std::string("Convoy ") + convoy_version(), module_path()},
                              {"Library", OpenSSL_version(OPENSSL_VERSION)},
                              {"Configuration", diagnosis.configuration}},
                             "ll", "");
  std::vector<Cells> settings;
  settings.reserve(diagnosis.settings.size());
  for (const auto& [name, value, source] : diagnosis.settings) settings.push_back({name, value, source});
  if (!settings.empty()) text += "\nSettings\n" + columns(settings, "lll");
  if (!diagnosis.devices.empty()) text += "\nDevices\n";
  for (const DeviceFinding& device : diagnosis.devices) text += describe(device);
  for (const std::string& note : diagnosis.notes) text += "\nNote:    " + note + "\n";
  for (const Problem& problem : diagnosis.problems) {
    text += "\nProblem: " + problem.cause + "\nFix:     " + problem.cure + "\n";
  }
  if (!diagnosis.reaches_convoy) return text + "\nThis configuration does not reach Convoy.\n";
  const bool has_device = !diagnosis.devices.empty() && diagnosis.devices.front().is_chosen;
  return text + "\nThis configuration reaches Convoy" + (has_device ? ".\n" : ", which has no device to offload to.\n");
}

}  // namespace convoy::tools
