// Which cards are found on machines with several drivers, some of them old or broken. CUDA is the emulator,
// and the OpenCL drivers are stand-ins behind the system's real loader.
#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "gpu/cuda/driver.h"
#include "gpu/cuda/requirements.h"
#include "gpu/opencl/devices.h"
#include "provider/runtime/backends.h"
#include "test/gpu/faults/emulator.h"
#include "test/provider/robustness/traffic.h"
#include "test/support/callers.h"
#include "test/support/data.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

using Names = std::vector<std::string>;

constexpr const char* kCuda = "Convoy CUDA emulator";
constexpr const char* kNvidia = "libnvidia-opencl.so";
constexpr const char* kOldNvidia = "libnvidia-opencl-old.so";
constexpr const char* kAmd = "libamdocl.so";
constexpr const char* kPocl = "libpocl-cpu.so";

class StandInDrivers : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(mkdtemp(folder_.data())); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  // Runs the body in a process that has these OpenCL drivers, and variables named after CONVOY_.
  void with(const Names& drivers, const Variables& variables, const std::function<void()>& body) {
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) std::filesystem::remove(entry);
    for (const std::string& name : drivers) {
      std::filesystem::copy_file(build_file("test/libopencl_stand_in.so"), path_of(name));
      std::ofstream(path_of(name + ".icd")) << path_of(name) << "\n";
    }
    in_child(variables, [&] {
      setenv("OCL_ICD_VENDORS", folder_.c_str(), 1);
      unsetenv("OCL_ICD_FILENAMES");
      runtime::Settings settings = runtime::read_settings([](const char*) { return nullptr; });
      settings.engine.log = [this](const std::string& event) { log_ += event + "\n"; };
      settings.engine.is_service = is_service_;
      finder_ = runtime::finder_for(settings);
      body();
    });
  }

  // A finder that throws gives "failed".
  Names found() const try {
    Names names;
    for (const auto& device : finder_ ? finder_() : engine::Devices()) names.push_back(device->traits().name);
    return names;
  } catch (const std::runtime_error&) {
    return {"failed"};
  }

  void expect_found(const Names& drivers, const Variables& variables, const Names& expected,
                    const std::string& logged = "") {
    SCOPED_TRACE(testing::PrintToString(drivers) + testing::PrintToString(variables));
    with(drivers, variables, [&] {
      EXPECT_EQ(found(), expected);
      EXPECT_TRUE(logged.empty() ? log_.empty() : log_.find(logged) != std::string::npos) << log_;
    });
  }

  std::string path_of(const std::string& name) const { return folder_ + "/" + name; }
  bool has_started(const std::string& name) const { return std::filesystem::exists(path_of(name + ".started")); }

  std::string folder_ = testing::TempDir() + "convoy-drivers-XXXXXX";
  engine::Finder finder_;
  std::string log_;
  bool is_service_ = true;  // Only there does `auto` stand for every GPU.
};

TEST_F(StandInDrivers, EachCardIsFoundOnce) {
  expect_found({kNvidia, kAmd, kPocl}, {}, {kCuda, kAmd});
  with({kNvidia, kAmd, kPocl}, {{"EMULATOR_DEVICES", "0"}}, [&] {
    EXPECT_TRUE(std::ranges::is_permutation(found(), Names{kAmd, kNvidia}));
  });
  expect_found({kAmd, kPocl}, {{"BACKEND", "opencl"}}, {kAmd});
  expect_found({kPocl}, {{"BACKEND", "opencl"}}, {kPocl});
  expect_found({kAmd}, {{"BACKEND", "cuda"}}, {kCuda});
  expect_found({kAmd}, {{"BACKEND", "vector"}}, {});
  expect_found({kAmd}, {{"BACKEND", "none"}}, {});
}

TEST_F(StandInDrivers, OpenClTakesOverFromAnOldDriverWhoseVersionIsNamed) {
  const std::string needed = "CUDA " + std::to_string(gpu::cuda::least_version() / 1000) + ".0";
  expect_found({kNvidia}, {{"EMULATOR_VERSION", "11040"}}, {kNvidia}, "it has CUDA 11.4, and the code needs " + needed);
  expect_found({kNvidia}, {{"EMULATOR_VERSION", "11040"}, {"BACKEND", "cuda"}}, {}, "CUDA 11.4");
}

TEST_F(StandInDrivers, OpenClTakesOverAnOldCardAndNotTheNewOneBesideIt) {
  const std::string logged = "its compute capability is 6.1, and the code needs 7.5";
  expect_found({kOldNvidia}, {{"EMULATOR_CAPABILITY", "61"}}, {kOldNvidia}, logged);
  expect_found({kOldNvidia, kNvidia}, {{"EMULATOR_CAPABILITY", "61"}, {"EMULATOR_DEVICES", "2"}}, {kCuda, kOldNvidia},
               logged);
}

TEST_F(StandInDrivers, BrokenDriverHidesNoOtherCard) {
  expect_found({"libbroken.so"}, {}, {kCuda}, "OpenCL error -33 while describing a device");
  expect_found({"libbroken.so", kAmd}, {}, {kCuda, kAmd}, "OpenCL error -33");
  expect_found({kNvidia}, {{"EMULATOR_INIT_ERROR", "999"}}, {kNvidia}, "a driver is passed over: cuInit");
  expect_found({kPocl}, {{"EMULATOR_INIT_ERROR", "999"}}, {"failed"});
}

TEST_F(StandInDrivers, IndexesCountCudasCardsFirst) {
  const auto expect_order = [&](const Names& drivers, Variables variables, const Names& order) {
    for (std::size_t index = 0; index <= order.size(); ++index) {
      variables["DEVICES"] = std::to_string(index);
      SCOPED_TRACE(testing::PrintToString(variables));
      with(drivers, variables, [&] { EXPECT_EQ(found(), index < order.size() ? Names{order[index]} : Names{}); });
    }
  };
  expect_order({kNvidia, kAmd, kPocl}, {{"EMULATOR_DEVICES", "2"}}, {kCuda, kCuda, kAmd});
  expect_order({kNvidia, kAmd}, {{"EMULATOR_VERSION", "11040"}}, {kNvidia, kAmd});
  expect_order({kOldNvidia, kNvidia, kAmd}, {{"EMULATOR_DEVICES", "2"}, {"EMULATOR_CAPABILITY", "61"}},
               {kCuda, kAmd, kOldNvidia});
}

TEST_F(StandInDrivers, WithoutCudaIndexesFollowOpenClsOrder) {
  for (const std::size_t index : {0, 1}) {
    with({kNvidia, kAmd}, {{"EMULATOR_DEVICES", "0"}, {"DEVICES", std::to_string(index)}},
         [&] { EXPECT_EQ(found(), Names{gpu::opencl_adapters().at(index).name}); });
  }
}

TEST_F(StandInDrivers, AutoLoadsNoneIntoAProgram) {
  is_service_ = false;
  for (const Variables& cuda : std::vector<Variables>{{{"EMULATOR_DEVICES", "0"}},
                                                      {{"EMULATOR_VERSION", "11040"}},
                                                      {{"EMULATOR_CAPABILITY", "61"}},
                                                      {{"EMULATOR_INIT_ERROR", "999"}},
                                                      {{"DEVICES", "1"}},
                                                      {}}) {
    SCOPED_TRACE(testing::PrintToString(cuda));
    Variables variables = cuda;
    variables["CROSSOVER"] = "1";
    with({kNvidia, kAmd, kPocl}, variables, [&] {
      const auto traffic = Traffic::of("estate_open");
      const Counted counted;
      EXPECT_TRUE(traffic->call(0));
      EXPECT_EQ(counted["estate.cuda"], cuda.empty() ? 1U : 0U);
      EXPECT_EQ(dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD), nullptr);
    });
    EXPECT_FALSE(has_started(kNvidia) || has_started(kAmd) || has_started(kPocl));
  }
  expect_found({kAmd}, {{"BACKEND", "opencl"}}, {kAmd});
}

TEST_F(StandInDrivers, MainThreadMayExitWhileANamedOneIsLoading) {
  const std::string slow = "libslow-cpu.so";
  with({slow}, {{"CROSSOVER", "2"}, {"BACKEND", "opencl"}}, [&] {
    const auto traffic = Traffic::of("estate_open");
    EXPECT_TRUE(eventually([&] { return traffic->array(0, 2) && has_started(slow); }));
  });
}

// With one descriptor, the loader itself opens and can read its folder, but none of the files there.
TEST_F(StandInDrivers, CardsThatAShortageOfDescriptorsHidAreFoundLater) {
  if (kIsSanitized) GTEST_SKIP() << "UBSan needs descriptors of its own";
  for (const rlim_t left : {0, 1, 2, 10}) {
    with({kNvidia, kAmd}, {}, [&] {
      {
        const DescriptorsLeft few(left);
        EXPECT_THROW(finder_(), std::system_error) << left;
      }
      EXPECT_EQ(found(), (Names{kCuda, kAmd}));
    });
  }
}

TEST_F(StandInDrivers, DeviceWithAnOldLanguageIsPassedOverAndTheLogSaysWhy) {
  expect_found({"liblegacy.so", kAmd}, {{"BACKEND", "opencl"}}, {kAmd}, "liblegacy.so has OpenCL C 1.1");
}

TEST(CudaMachineCode, ServesLaterMinorVersionsButNeverCrossesBetweenJetsonAndOtherCards) {
  using gpu::cuda::code_runs_on;
  EXPECT_TRUE(code_runs_on(80, 80) && code_runs_on(80, 86) && code_runs_on(80, 89) && code_runs_on(87, 87));
  EXPECT_FALSE(code_runs_on(86, 80) || code_runs_on(80, 90) || code_runs_on(80, 87) || code_runs_on(87, 89));
}

// As cuda.h describes them, the first leave the process unable to use CUDA, or say that the code can never load.
TEST(CudaErrors, OnlyThoseThatLastAreFatal) {
  const gpu::SharedLibrary library("libcuda.so.1");
  const auto is_fatal = [&](gpu::cuda::Status status) {
    try {
      gpu::cuda::fail(library, "cuLaunchKernel", status);
    } catch (const std::runtime_error& error) {
      return dynamic_cast<const engine::FatalDeviceError*>(&error) != nullptr;
    }
  };
  for (const int status : {200, 209, 222, 226, 700, 702, 719, 721, 810, 911}) EXPECT_TRUE(is_fatal(status)) << status;
  for (const int status : {1, 2, 304, 701, 802, 999}) EXPECT_FALSE(is_fatal(status)) << status;
}

}  // namespace
}  // namespace convoy::test
