// `auto` starts a GPU's OpenCL driver by itself if the loader would start one for CPUs too. PoCL stands in for it.
#include <dlfcn.h>

#include "core/engine/self_test.h"
#include "core/estate/workload.h"
#include "gpu/gpu_device.h"
#include "gpu/opencl/devices.h"
#include "test/provider/robustness/child.h"

namespace convoy::test {
namespace {

TEST(OneDriver, GivesKnownAnswersWithoutTheLoader) {
  in_child([] {
    const auto found = gpu::opencl_devices_of({"libpocl.so.2", "libmissing.so"}, [](const std::string&) {});
    ASSERT_FALSE(found.empty());
    gpu::GpuDevice device(found.front().adapter);
    const auto& workload = estate::EstateWorkload::of({CONVOY_ESTATE_TWEAES_128, false}, 0);
    EXPECT_NO_THROW(engine::self_test(*device.open().front(), workload, device.capacity(workload)));
    EXPECT_EQ(dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD), nullptr);
  });
}

}  // namespace
}  // namespace convoy::test
