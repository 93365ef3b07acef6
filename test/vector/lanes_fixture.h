// A stream of the vector device, over whichever crypto_mb the program is linked with.
#pragma once

#include <gtest/gtest.h>

#include "batch/device.h"
#include "cpu/vector/device.h"
#include "test/rsa_kernels/rig.h"

namespace convoy::test {

class Lanes : public testing::Test {
 protected:
  void SetUp() override {
    auto devices = vector::find_devices();
    if (devices.empty()) GTEST_SKIP() << "this processor has no AVX-512 IFMA";
    device_ = std::move(devices[0]);
    stream_ = std::move(device_->open()[0]);
  }

  // Returns how many were declined.
  std::ptrdiff_t run(Requests& requests) {
    std::vector<batch::Item> items = requests.items();
    stream_->run(requests.workload(), items);
    return std::ranges::count_if(items, &batch::Item::declined);
  }

  void check(Requests& requests) {
    EXPECT_EQ(run(requests), 0);
    requests.expect_right_answers();
  }

  std::unique_ptr<batch::Device> device_;
  std::unique_ptr<batch::Stream> stream_;
  Random random_;
};

}  // namespace convoy::test
