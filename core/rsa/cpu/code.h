// RSA as the engine's vector code: which multiplier takes how many requests, and the check of private results.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/base/instruction_set.h"
#include "core/engine/vector_code.h"
#include "core/rsa/cpu/operations.h"
#include "core/rsa/workload.h"

namespace convoy::rsa {

// Any keys of a size class may share a run, which may have any length.
class Code final : public engine::VectorCode {
 public:
  // For AVX2 or IFMA. `make` gives that set's multipliers, or stand-ins for them.
  Code(InstructionSet set, MakeMultiplier& make);

  std::string name() const override { return set_ == InstructionSet::kIfma ? "AVX-512 IFMA" : "AVX2"; }
  std::vector<Speed> speeds(const engine::Workload& workload) const override;
  std::size_t start_up_cost(const engine::Workload& workload) const override;
  void self_test(const engine::Workload& workload) const override;

  // Declines a private request whose key has a false prime, and throws if a result fails its check for any other
  // reason. Leaves no secret on the heap, on the stack or in a register.
  void run(const engine::Workload& workload, std::span<engine::Item> items) const override;

  // All of `run` that is constant time. It declines each private request that fails its check, and leaves its result
  // untouched. It is not inlined, for the sake of the caller's TraceWiper.
  [[gnu::noinline]] void compute(const RsaWorkload& workload, std::span<engine::Item> items) const;

 private:
  // A multiplier, with the requests that it takes side by side.
  struct Form {
    Multiplier multiplier;
    Speed speed;
  };
  using Forms = std::vector<Form>;  // The narrowest first.

  const Forms& forms_for(RsaKind kind, std::size_t class_bits) const;
  static void deal(Operation& operation, const Forms& forms, std::span<engine::Item> items);
  void compute_private(std::size_t class_bits, std::span<engine::Item> items) const;

  InstructionSet set_;
  std::array<Forms, kRsaClassBits.size()> private_forms_, public_forms_;
};

// Null if the processor lacks the set, or RSA has no code for it.
const Code* code_for(InstructionSet set);

// Answers a request modulo n on any processor, as a Code would. It is for secrets, and gains no speed. Throws if its
// self-test fails.
void compute_in_words(Operation& operation, engine::Item item);

}  // namespace convoy::rsa
