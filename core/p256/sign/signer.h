// ECDSA signing over P-256 as the engine sees it: one candidate for lone calls, and one for batches.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "core/algorithm.h"
#include "core/base/lasting.h"
#include "core/p256/sign/signing_lanes.h"

namespace convoy::p256 {

// It builds its table at its first use, so a program that never has a batch never pays for the larger one.
class Signer final : public engine::VectorCode {
 public:
  Signer(const Curve& curve, MakeSigningLanes& make, Spread spread) : curve_(curve), make_(make), spread_(spread) {}
  ~Signer() override { lanes_.reset(); }

  std::string name() const override { return curve_.name(); }
  std::vector<Speed> speeds(const engine::Workload& workload) const override;
  std::size_t start_up_cost(const engine::Workload& workload) const override;
  void run(const engine::Workload& workload, std::span<engine::Item> items) const override;
  void self_test(const engine::Workload& workload) const override;

 private:
  const SigningLanes& lanes() const;

  const Curve& curve_;
  MakeSigningLanes& make_;
  const Spread spread_;
  mutable Lasting<std::unique_ptr<const SigningLanes>> lanes_;
};

// None without AVX2, since 64-bit words are no faster than the default provider's assembly.
VectorCodes signers(InstructionSet set);

}  // namespace convoy::p256
