// Reading the settings.
#include "provider/runtime/settings.h"

#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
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

// All that a setting can change, but for the log.
auto effect_of(const std::map<std::string, std::string>& section) {
  const Settings settings = read(section);
  const engine::Options& engine = settings.engine;
  return std::tuple(settings.backend, settings.devices, settings.table_memory, settings.stats, settings.live_stats,
                    engine.enabled_operations, engine.crossover, engine.max_wait, engine.max_gpu_load, engine.deadline,
                    engine.share_descriptor, engine.pausing);
}

TEST(Settings, NamedDefaultsAreTheDefaults) {
  for (const auto& setting : runtime::setting_definitions()) {
    EXPECT_EQ(effect_of({{setting.name, setting.by_default}}), effect_of({})) << setting.name;
  }
  EXPECT_EQ(read({}).backend, Backend::kAuto);
  EXPECT_EQ(read({}).engine.enabled_operations, ~0U);
}

TEST(Settings, EveryOneIsRead) {
  const Settings settings = read({{"backend", "opencl"},
                                  {"operations", "ecdsa_verify, estate"},
                                  {"devices", "2 0"},
                                  {"crossover", "64"},
                                  {"max_wait_us", "500"},
                                  {"max_gpu_load", "30%"},
                                  {"deadline_ms", "250"},
                                  {"vector_code", "avx2"},
                                  {"wait_descriptor", "shared"},
                                  {"pause_jobs", "never"},
                                  {"table_memory", "3"},
                                  {"stats", "counts.json"}});
  EXPECT_EQ(settings.backend, runtime::backend_of(kOpenCl));
  EXPECT_EQ(settings.engine.enabled_operations, 0b1001U);
  EXPECT_EQ(settings.devices, (std::vector<std::size_t>{2, 0}));
  EXPECT_EQ(settings.engine.crossover, 64U);
  EXPECT_EQ(settings.engine.max_wait, 500e-6);
  EXPECT_EQ(settings.engine.max_gpu_load, 0.3);
  EXPECT_EQ(settings.engine.deadline, 0.25);
  EXPECT_EQ(settings.vector_code, InstructionSet::kAvx2);
  EXPECT_TRUE(settings.engine.share_descriptor);
  EXPECT_EQ(settings.engine.pausing, engine::Pausing::kNever);
  EXPECT_EQ(read({{"pause_jobs", "always"}}).engine.pausing, engine::Pausing::kAlways);
  EXPECT_EQ(settings.table_memory, 3U << 20);
  EXPECT_TRUE(settings.stats.starts_with("/") && settings.stats.ends_with("/counts.json"));
}

TEST(Settings, ValuesAreTakenAsPeopleTypeThem) {
  const std::array<std::string, 3> typed_and_plain[] = {
      {"backend", "CUDA", "cuda"},
      {"backend", " \"OpenCL\"\r", "opencl"},
      {"backend", "Off", "none"},
      {"operations", "ecdsa_verify, RSA_public", "ecdsa_verify,rsa_public"},
      {"operations", "ecdsa-verify,\u00a0estate;", "ecdsa_verify,estate"},
      {"operations", "\u201cALL\u201d\u00a0", "all"},
      {"devices", "0;\t2", "0,2"},
      {"max_wait_us", "300us", "300"},
      {"max_wait_us", "300\u202f\u00b5s", "300"},
      {"max_wait_us", "1.5 ms", "1500"},
      {"max_wait_us", "0.125ms", "125"},
      {"deadline_ms", "5 S", "5000"},
      {"deadline_ms", "1min", "60000"},
      {"max_gpu_load", "30 %", "30"},
      {"table_memory", "32MB", "32"},
      {"table_memory", "0.5 GiB", "512"},
      {"table_memory", "off", "0"},
      {"wait_descriptor", "Shared", "shared"},
      {"pause_jobs", "yes", "always"},
      {"pause_jobs", "No", "never"},
      {"stats", "STDERR", "stderr"},
      {"stats", "on", "stderr"},
      {"stats", "False", "none"},
      {"stats", "'/Tmp/a-b c' ", "/Tmp/a-b c"}};
  for (const auto& [name, typed, plain] : typed_and_plain) {
    EXPECT_EQ(effect_of({{name, typed}}), effect_of({{name, plain}})) << name << " = " << typed;
  }
  EXPECT_EQ(read({{"stats", "/Tmp/a-b c"}}).stats, "/Tmp/a-b c");
  EXPECT_EQ(read({{"operations", "none"}}).engine.enabled_operations, 0U);
}

TEST(Settings, AmbiguousValueIsRefusedWithItsCause) {
  const std::array<std::string, 3> causes[] = {{"max_wait_us", "1,500", "comma"},
                                               {"deadline_ms", "1.500 s", "point"},
                                               {"backend", "CPU", "is vector"},
                                               {"operations", "RSA", "name which"},
                                               {"stats", "stdout", "put ./ before"},
                                               {"stats", "~/stats", "shell"},
                                               {"operations", "estate ; rsa_private", "comment"}};
  for (const auto& [name, value, cause] : causes) {
    EXPECT_NE(complaint_about(name, value).find(cause), std::string::npos) << complaint_about(name, value);
  }
}

TEST(Settings, TypoInAKeyThatLimitsOffloadingIsRefused) {
  for (const std::string key : {"operation", "Operations", "OPERATIONS", "opertaions", "opperations", "backends"}) {
    EXPECT_TRUE(complaint_about(key, "none").starts_with(key + " is not a setting")) << key;
  }
}

TEST(Settings, LogGoesToStderrIfItIsSwitchedOn) {
  testing::internal::CaptureStderr();
  for (const char* value : {"yes", "STDERR", "off", "None"}) read({{"log", value}}).engine.log(value);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "convoy: yes\nconvoy: STDERR\n");
}

// In a root of its own, whose /dev/log is the test's socket.
TEST(Settings, LogGoesToSyslog) {
  if (geteuid() != 0) GTEST_SKIP() << "only root may chroot";
  std::string root = std::filesystem::temp_directory_path() / "convoy-syslog-XXXXXX";
  ASSERT_TRUE(mkdtemp(root.data()) && std::filesystem::create_directory(root + "/dev"));
  const auto log_and_listen = [&] {
    const sockaddr_un address{AF_UNIX, "/dev/log"};
    const int daemon = socket(AF_UNIX, SOCK_DGRAM, 0);
    if (chroot(root.c_str()) != 0 || bind(daemon, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      _exit(1);
    }
    read({{"log", "Syslog"}}).engine.log("100%s sure");
    char message[256] = {};
    recv(daemon, message, sizeof message - 1, MSG_DONTWAIT);
    std::fputs(message, stderr);
    _exit(0);
  };
  EXPECT_EXIT(log_and_listen(), testing::ExitedWithCode(0), "^<13>.*: convoy: 100%s sure");
  std::filesystem::remove_all(root);
}

TEST(Settings, VariableOverridesTheFileUnlessEmpty) {
  const Variable crossover("CONVOY_CROSSOVER", "auto");
  const Variable backend("CONVOY_BACKEND", "");
  const Settings settings = read({{"crossover", "8"}, {"backend", "cuda"}});
  EXPECT_FALSE(settings.engine.crossover);
  EXPECT_EQ(settings.backend, runtime::backend_of(kCuda));
}

TEST(Settings, BadValueIsNamedWithWhatTheSettingTakes) {
  const std::pair<std::string, std::string> bad[] = {{"backend", "gpu"},
                                                     {"backend", ""},
                                                     {"operations", "rsa"},
                                                     {"operations", ","},
                                                     {"devices", "-1"},
                                                     {"devices", "0,x"},
                                                     {"crossover", "0"},
                                                     {"crossover", "1.5"},
                                                     {"crossover", "99999999999999999999999"},
                                                     {"max_wait_us", "1.5"},
                                                     {"max_gpu_load", "0"},
                                                     {"max_gpu_load", "101"},
                                                     {"deadline_ms", "0"},
                                                     {"log", "%n"},
                                                     {"vector_code", "avx512"},
                                                     {"wait_descriptor", "yes"},
                                                     {"table_memory", "64ms"},
                                                     {"max_gpu_load", "0.3"},
                                                     {"max_wait_us", "11s"},
                                                     {"max_wait_us", "0.5us"},
                                                     {"pause_jobs", "often"},
                                                     {"backend", "0"},
                                                     {"stats", " "}};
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
