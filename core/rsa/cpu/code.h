// RSA's public and private operations as the engine's vector code. Any keys of a size class may share a batch.
#pragma once

#include "core/engine/vector_code.h"
#include "core/rsa/cpu/private_operation.h"

namespace convoy::rsa {

class Code : public engine::VectorCode {
 public:
  explicit Code(const Multiplier& multiplier) : multiplier_(multiplier) {}

  std::string name() const override { return "AVX2"; }
  std::vector<Speed> speeds(const engine::Workload& workload) const override;

  // Declines a private request whose key has a false prime, and throws if a result fails its check for any other
  // reason. Leaves no secret on the heap, on the stack or in a vector register.
  void run(const engine::Workload& workload, std::span<engine::Item> items) const override;

  void self_test(const engine::Workload& workload) const override;

 protected:
  const Multiplier& multiplier() const { return multiplier_; }

  // Not inlined, for the sake of the caller's TraceWiper. If an exponentiator's result is wrong, the lanes try again.
  [[gnu::noinline]] void run_private(std::size_t class_bits, std::span<engine::Item> items,
                                     Exponentiator* exponentiator) const;

 private:
  [[gnu::noinline]] void run_public(std::size_t class_bits, std::span<engine::Item> items) const;

  const Multiplier& multiplier_;
};

// Null if the processor lacks AVX2.
const engine::VectorCode* avx2_code();

}  // namespace convoy::rsa
