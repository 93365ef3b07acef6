// `convoy doctor`: whether the configuration reaches Convoy, and whether the devices work.
#pragma once

#include <openssl/types.h>

#include <string>
#include <vector>

#include "tools/extension.h"

namespace convoy::tools {

struct SelfTest {
  std::string workload;
  std::string failure;  // Empty if it passed.
};

struct DeviceFinding {
  std::string name;
  std::string route;
  bool is_gpu;
  bool is_chosen;  // By the settings. Others are not tested.
  std::vector<SelfTest> self_tests;
};

struct SettingInForce {
  std::string name;
  std::string value;
  std::string source;  // A variable's name, a section's heading, or "default".
};

struct Diagnosis {
  std::string configuration;
  std::vector<SettingInForce> settings;
  bool reaches_convoy = false;
  std::vector<DeviceFinding> devices;
  std::vector<std::string> notes;  // Cards that were passed over, known limits that apply, and old processes.
  std::vector<Problem> problems;
};

Diagnosis diagnose(const std::string& application);
std::string to_text(const Diagnosis& diagnosis);

// Settings that are misspelt, in the wrong section, or perhaps in a file that is not found.
std::vector<Problem> ignored_settings(const Configuration& host);

// The other parts of `diagnose`. The last leaves a thread behind if a driver hangs.
void list_settings(const Configuration& host, Diagnosis& diagnosis);
void check_outputs(const runtime::Settings& settings, Diagnosis& diagnosis);
void check_reach(const Configuration& host, Diagnosis& diagnosis);
void note_hardware_providers(const Configuration& host, Diagnosis& diagnosis);
void note_old_libraries(Diagnosis& diagnosis);
void check_devices(const runtime::Settings& settings, Diagnosis& diagnosis);

// A part of `check_reach`. `library` has loaded the configuration.
std::optional<Problem> lost_precedence(const Configuration& host, OSSL_LIB_CTX* library);

}  // namespace convoy::tools
