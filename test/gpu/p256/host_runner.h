// The kernels' source compiled for the host, behind the interface of a GPU.
#pragma once

#include "gpu/runner.h"

namespace convoy::test {

gpu::Adapter p256_host_adapter();

// The first device of the route that CONVOY_BACKEND names, or the host if it names none.
gpu::Adapter p256_adapter_under_test();

}  // namespace convoy::test
