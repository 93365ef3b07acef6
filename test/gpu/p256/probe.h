// Runs the kernels of probes.cl on operands made of extreme limbs, and compares them with BIGNUM.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/channel.h"
#include "test/core/p256/number.h"

namespace convoy::test {

std::vector<std::string> probe_names();

class Probe {
 public:
  Probe(gpu::Runner& runner, const std::string& name);

  // Runs the kernel, and describes its first wrong result if there is one.
  std::optional<std::string> first_error();

 private:
  const gpu::Kernel& kernel_;
  gpu::Channel channel_;
  std::vector<p256::P256Number> operands_;  // Little-endian, like the results.
  std::vector<p256::P256Number> expected_;
};

}  // namespace convoy::test
