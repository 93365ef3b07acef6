// One request through the host's build of the RSA kernels, which is the same source as OpenCL's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/rsa/workload.h"

namespace convoy::test {

inline constexpr std::size_t kHostKernelBits = 2048;

class HostLaunch {
 public:
  HostLaunch(const rsa::RsaWorkload& workload, const engine::Item& item);

  // These two run the one-thread form, which needs a workload of kHostKernelBits.
  void run();
  // Runs on a stack that starts as zeros, at the same address every time, and returns what is left on it.
  std::vector<std::uint32_t> run_and_keep_stack();
  // Returns the local memory that the team leaves.
  std::vector<std::uint32_t> run_in_group();
  // Fills in the item's result.
  void deliver() const;

 private:
  const rsa::RsaWorkload& workload_;
  rsa::RsaKind kind_;
  engine::Item item_;
  std::vector<std::uint32_t> input_;
  std::vector<std::uint64_t> output_;
};

}  // namespace convoy::test
