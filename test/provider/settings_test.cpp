// Reading the settings.
#include "runtime/settings.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <map>

#include "test/support/data.h"
#include "test/support/libraries.h"

namespace convoy::test {
namespace {

using runtime::Backend;
using runtime::Settings;

Settings read(const std::map<std::string, std::string>& section) {
  return runtime::read_settings([&](const char* name) {
    const auto found = section.find(name);
    return found == section.end() ? nullptr : found->second.c_str();
  });
}

std::string complaint_about(const std::string& name, const std::string& value) {
  try {
    read({{name, value}});
  } catch (const runtime::BadSetting& problem) {
    return problem.what();
  }
  return "accepted";
}

struct Variable {
  Variable(const char* set, const char* value) : name(set) { setenv(name, value, 1); }
  ~Variable() { unsetenv(name); }
  const char* name;
};

TEST(Settings, NamedDefaultsAreTheDefaults) {
  for (const Settings& settings : {read({}), read({{"backend", "auto"},
                                                   {"operations", "all"},
                                                   {"devices", "all"},
                                                   {"crossover", "auto"},
                                                   {"stats", "none"},
                                                   {"max_gpu_load", "100"}})}) {
    EXPECT_EQ(settings.backend, Backend::kAuto);
    EXPECT_EQ(settings.engine.enabled_operations, ~0U);
    EXPECT_TRUE(settings.devices.empty());
    EXPECT_FALSE(settings.engine.crossover);
    EXPECT_EQ(settings.engine.max_gpu_load, 1);
    EXPECT_EQ(settings.stats, "");
  }
}

TEST(Settings, EveryOneIsRead) {
  const Settings settings = read({{"backend", "opencl"},
                                  {"operations", "ecdsa_verify, estate"},
                                  {"devices", "2 0"},
                                  {"crossover", "64"},
                                  {"max_wait_us", "500"},
                                  {"max_gpu_load", "30%"},
                                  {"deadline_ms", "250"},
                                  {"wait_descriptor", "shared"},
                                  {"stats", "counts.json"}});
  EXPECT_EQ(settings.backend, runtime::backend_of(workloads::kOpenCl));
  EXPECT_EQ(settings.engine.enabled_operations, 0b1001U);
  EXPECT_EQ(settings.devices, (std::vector<std::size_t>{2, 0}));
  EXPECT_EQ(settings.engine.crossover, 64U);
  EXPECT_EQ(settings.engine.max_wait, 500e-6);
  EXPECT_EQ(settings.engine.max_gpu_load, 0.3);
  EXPECT_EQ(settings.engine.deadline, 0.25);
  EXPECT_TRUE(settings.engine.share_descriptor);
  EXPECT_TRUE(settings.stats.starts_with("/") && settings.stats.ends_with("/counts.json"));
}

TEST(Settings, VariableOverridesTheFileUnlessEmpty) {
  const Variable crossover("CONVOY_CROSSOVER", "auto");
  const Variable backend("CONVOY_BACKEND", "");
  const Settings settings = read({{"crossover", "8"}, {"backend", "cuda"}});
  EXPECT_FALSE(settings.engine.crossover);
  EXPECT_EQ(settings.backend, runtime::backend_of(workloads::kCuda));
}

TEST(Settings, BadValueIsNamedWithWhatTheSettingTakes) {
  const std::pair<std::string, std::string> bad[] = {
      {"backend", "gpu"},     {"backend", ""},       {"operations", "rsa"},
      {"operations", ","},    {"devices", "-1"},     {"devices", "0,x"},
      {"crossover", "0"},     {"crossover", "1.5"},  {"crossover", "99999999999999999999999"},
      {"max_wait_us", "1ms"}, {"max_gpu_load", "0"}, {"max_gpu_load", "101"},
      {"deadline_ms", "0"},   {"log", "%n"},         {"wait_descriptor", "yes"},
      {"table_memory", "64M"}};
  for (const auto& [name, value] : bad) {
    const std::string complaint = complaint_about(name, value);
    EXPECT_TRUE(complaint.starts_with((name + " is \"").append(value).append("\", but it takes "))) << complaint;
  }
}

TEST(Settings, BadValueFailsTheLoadWithAnErrorAndAMessage) {
  const Variable backend("CONVOY_BACKEND", "%s");
  const Owned<OSSL_LIB_CTX> library(OSSL_LIB_CTX_new());
  testing::internal::CaptureStderr();
  EXPECT_EQ(OSSL_PROVIDER_load(library.get(), build_file("convoy.so").c_str()), nullptr);
  const std::string complaint =
      "backend is \"%s\" (from CONVOY_BACKEND), but it takes auto, cuda, opencl, vector or none";
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "convoy: " + complaint + "\n");
  const std::string errors = take_errors();
  EXPECT_NE(errors.find("bad setting"), std::string::npos) << errors;
  EXPECT_NE(errors.find(complaint), std::string::npos) << errors;
}

}  // namespace
}  // namespace convoy::test
