// The field and scalar operations, one at a time, on the host, OpenCL and CUDA.
#include <gtest/gtest.h>

#include "test/gpu/p256/host_runner.h"
#include "test/gpu/p256/probe.h"

namespace convoy::test {
namespace {

TEST(P256Arithmetic, EveryOperationMatchesBignumOnExtremeLimbs) {
  const auto runner = p256_adapter_under_test().open();
  for (const std::string& name : probe_names()) EXPECT_EQ(Probe(*runner, name).first_error().value_or(""), "") << name;
}

}  // namespace
}  // namespace convoy::test
