// Lists the devices, or the service, and the CPU code, and runs the known answers of each operation on those that the
// settings choose.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <future>
#include <mutex>
#include <set>
#include <thread>

#include "core/algorithms.h"
#include "core/engine/self_test.h"
#include "gpu/gpu_device.h"
#include "provider/runtime/backends.h"
#include "provider/runtime/service.h"
#include "tools/doctor/doctor.h"
#include "tools/hardware.h"
#include "tools/service_probe.h"
#include "tools/writable.h"

namespace convoy::tools {
namespace {

using runtime::Backend;

constexpr const char* kDriverFailed = "driver_failed";

// A driver may hang, so `work` runs on a thread of its own, and must own all that it uses.
template <class Work>
auto before_deadline(const runtime::Settings& settings, Work work) {
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  if (result.wait_for(std::chrono::duration<double>(settings.engine.start_deadline)) != std::future_status::ready) {
    throw std::runtime_error("the driver does not answer");
  }
  return result.get();
}

// The provider tests any other before its first batch.
std::vector<const engine::Workload*> workloads_to_test(const runtime::Settings& settings) {
  std::vector<const engine::Workload*> all = typical_workloads();
  std::erase_if(
      all, [&](const engine::Workload* workload) { return !settings.engine.is_enabled(workload->traits().operation); });
  return all;
}

DeviceFinding finding_for(const engine::Device::Traits& device, bool is_chosen) {
  return {device.name, std::string(kRouteNames[device.route]), is_gpu(device), is_chosen};
}

// Records the outcome, and returns whether it passed.
bool run_self_test(DeviceFinding& finding, const engine::Workload& workload, const std::function<void()>& run,
                   const char* cure, std::vector<Problem>& problems) {
  SelfTest& test = finding.self_tests.emplace_back(SelfTest{workload.traits().name});
  try {
    run();
    return true;
  } catch (const std::exception& problem) {
    test.failure = problem.what();
    problems.push_back({"self_test_failed", finding.name + " failed its self-test: " + test.failure, cure});
    return false;
  }
}

void test_device(const runtime::Settings& settings, const std::shared_ptr<engine::Device>& device,
                 Diagnosis& diagnosis) {
  DeviceFinding& finding = diagnosis.devices.emplace_back(finding_for(device->traits(), true));
  const auto streams = std::make_shared<std::vector<std::unique_ptr<engine::Stream>>>();
  for (const engine::Workload* workload : workloads_to_test(settings)) {
    if (device->capacity(*workload) == 0) continue;
    const auto test = [device, streams, workload] {
      if (streams->empty()) *streams = device->open();
      engine::self_test(*streams->front(), *workload, device->capacity(*workload));
    };
    const auto run = [&] { before_deadline(settings, test); };
    const char* const cure = "Check the card and its driver. Meanwhile the CPU answers in its place";
    if (!run_self_test(finding, *workload, run, cure, diagnosis.problems)) return;
  }
}

// Codes for the same instructions share a name, and are shown as one.
void test_vector_codes(const runtime::Settings& settings, Diagnosis& diagnosis) {
  const std::vector<const engine::VectorCode*> codes = runtime::vector_codes_for(settings);
  for (const engine::Workload* workload : workloads_to_test(settings)) {
    for (const engine::VectorCode* code : codes) {
      if (!code->takes(*workload)) continue;
      auto finding = std::ranges::find(diagnosis.devices, code->name(), &DeviceFinding::name);
      if (finding == diagnosis.devices.end()) {
        finding = diagnosis.devices.insert(finding, finding_for(traits_of(*code), true));
      }
      const auto run = [&] { code->self_test(*workload); };
      const char* const cure = "Report this as a fault in Convoy. Meanwhile the default provider answers in its place";
      std::vector<SelfTest>& tests = finding->self_tests;
      const bool is_listed = !tests.empty() && tests.back().workload == workload->traits().name;
      if (run_self_test(*finding, *workload, run, cure, diagnosis.problems) && is_listed) tests.pop_back();
    }
  }
}

void test_service(const runtime::Settings& settings, Diagnosis& diagnosis) {
  ServiceProbe service(settings);
  if (const auto problem = service.problem()) return diagnosis.problems.push_back(*problem);
  const char* const cure = "Read the service's log. Meanwhile the CPU answers in its place";
  try {
    for (const engine::Workload* workload : workloads_to_test(settings)) {
      const auto device = service.device_for(*workload);
      if (!device) continue;
      if (diagnosis.devices.empty()) diagnosis.devices.push_back(finding_for(*device, true));
      const auto run = [&](std::span<engine::Item> items) { service.run(*workload, items); };
      const auto test = [&] { engine::check_known_answers(*workload, run); };
      if (!run_self_test(diagnosis.devices.front(), *workload, test, cure, diagnosis.problems)) return;
    }
  } catch (const std::runtime_error& problem) {
    return diagnosis.problems.push_back({"service_failed", problem.what(), cure});
  }
  if (!diagnosis.devices.empty()) return;
  diagnosis.problems.push_back({"no_device", "the service has no device for any of these operations",
                                "Run `convoy doctor` with the service's variables, and without `service`"});
}

// Returns what the finder passed over, and adds a problem if it fails.
std::set<std::string> test_gpus(runtime::Settings settings, Diagnosis& diagnosis) {
  struct Logged {  // A finder that has missed its deadline may still write here.
    std::mutex mutex;
    std::set<std::string> events;
  };
  const auto logged = std::make_shared<Logged>();
  settings.engine.log = [logged](const std::string& event) {
    const std::lock_guard lock(logged->mutex);
    logged->events.insert(event);
  };
  if (const engine::Finder finder = runtime::finder_for(settings)) {
    try {
      for (auto& device : before_deadline(settings, finder)) test_device(settings, std::move(device), diagnosis);
    } catch (const std::exception& problem) {
      const std::string cause = std::string("a GPU driver failed: ") + problem.what();
      if (std::ranges::count(diagnosis.problems, cause, &Problem::cause) == 0) {
        diagnosis.problems.push_back({kDriverFailed, cause, "Repair or remove the driver. Meanwhile the CPU answers"});
      }
    }
  }
  const std::lock_guard lock(logged->mutex);
  return logged->events;
}

void list_others(const runtime::Settings& settings, Backend backend, Diagnosis& diagnosis) {
  const std::vector<DeviceFinding> listed = diagnosis.devices;
  try {
    for (const gpu::Adapter& adapter : before_deadline(settings, [=] { return runtime::gpu_adapters(backend); })) {
      DeviceFinding other = finding_for(gpu::GpuDevice(adapter).traits(), false);
      const auto is_same = [&](const auto& known) { return known.name == other.name && known.route == other.route; };
      if (std::ranges::none_of(listed, is_same)) diagnosis.devices.push_back(std::move(other));
    }
  } catch (const std::exception&) {
    // If the settings need this driver, its failure has been reported.
  }
}

void note_cards_beyond_auto(const runtime::Settings& settings, Diagnosis& diagnosis) {
  try {
    for (const gpu::Adapter& card : before_deadline(settings, [] { return runtime::gpu_adapters(Backend::kAuto); })) {
      if (card.route != kOpenCl) continue;
      diagnosis.notes.push_back(card.name +
                                " can be reached only through OpenCL, which `backend = auto` does not load into "
                                "programs. To use it, set `backend = opencl`, or run `convoy serve` and set `service`");
    }
  } catch (const std::exception&) {
    // CUDA's failure has been reported, and programs do not meet OpenCL's.
  }
}

// Where OpenCL drivers keep compiled kernels. PoCL offers no device without it.
std::string cache_folder() {
  for (const char* variable : {"POCL_CACHE_DIR", "XDG_CACHE_HOME"}) {
    if (const char* folder = secure_getenv(variable); folder && *folder) return folder;
  }
  const char* home = secure_getenv("HOME");
  return home && *home ? std::string(home) + "/.cache" : "/tmp";
}

Problem no_device(const runtime::Settings& settings) {
  const std::string cause = "no device matches the settings `backend` and `devices`";
  const int error = settings.backend == runtime::backend_of(kOpenCl) ? error_in_filling(cache_folder()) : 0;
  if (error == 0) return {"no_device", cause, "Install the device's driver, or leave both settings out"};
  return {"no_device",
          cause + ", and OpenCL's cache folder " + cache_folder() + " cannot be written: " + std::strerror(error),
          "Set XDG_CACHE_HOME to a folder that this user can write"};
}

}  // namespace

void check_devices(const runtime::Settings& settings, Diagnosis& diagnosis) {
  if (runtime::is_client(settings)) {
    test_service(settings, diagnosis);
    return test_vector_codes(settings, diagnosis);
  }
  for (const std::string& event : test_gpus(settings, diagnosis)) {
    if (diagnosis.devices.empty()) {
      diagnosis.problems.push_back(
          {kDriverFailed, event,
           "Update the driver, or install its OpenCL part, which also serves older cards, and set "
           "backend = opencl. Meanwhile the CPU answers"});
    } else {
      diagnosis.notes.push_back(event);
    }
  }
  const bool drivers_work = std::ranges::count(diagnosis.problems, kDriverFailed, &Problem::name) == 0;
  const bool has_gpu = !diagnosis.devices.empty();
  if (std::ranges::count(diagnosis.devices, kRouteNames[kOpenCl], &DeviceFinding::route) > 0) {
    diagnosis.notes.emplace_back(
        "while OpenCL's driver loads or compiles, `exit` may crash in any thread but the main one. Programs "
        "that use `convoy serve` load no driver");
  }
  test_vector_codes(settings, diagnosis);

  const bool is_met = settings.backend == Backend::kAuto
                          ? settings.devices.empty() || has_gpu
                          : settings.backend == Backend::kNone || has_gpu ||
                                (settings.backend == runtime::backend_of(kVector) && !diagnosis.devices.empty());
  if (drivers_work && !is_met) diagnosis.problems.push_back(no_device(settings));
  if (settings.backend == Backend::kAuto) note_cards_beyond_auto(settings, diagnosis);
  for (std::size_t route = 0; route < kBackendNames.size(); ++route) {
    list_others(settings, runtime::backend_of(route), diagnosis);
  }
}

}  // namespace convoy::tools
