// RSA's private operation with its long powers taken by Intel's crypto_mb, eight at a time on AVX-512 IFMA. crypto_mb
// is sometimes wrong without saying so. Convoy's own code therefore still blinds each request and checks each result.
#pragma once

#include "core/rsa/cpu/code.h"

namespace convoy::rsa {

// Defined only in a build with crypto_mb.
class IfmaCode final : public Code {
 public:
  using Code::Code;

  std::string name() const override { return "AVX-512 IFMA"; }
  std::vector<Speed> speeds(const engine::Workload& workload) const override;
  void run(const engine::Workload& workload, std::span<engine::Item> items) const override;
  void self_test(const engine::Workload& workload) const override;
};

// Null without crypto_mb, or if the processor cannot run it.
const engine::VectorCode* ifma_code();

}  // namespace convoy::rsa
