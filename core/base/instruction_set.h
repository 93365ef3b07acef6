// The instruction sets for which Convoy has CPU code.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace convoy {

// A processor that has one also has those before it.
enum class InstructionSet : std::uint8_t { kWords, kAvx2, kIfma };

// The last that this processor has. target_region.h compiles each set's code for the features that are tested here.
inline InstructionSet best_instruction_set() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2")) return InstructionSet::kWords;
  const bool has_ifma = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512ifma");
  return has_ifma ? InstructionSet::kIfma : InstructionSet::kAvx2;
#else
  return InstructionSet::kWords;
#endif
}

// The setting `vector_code`, which the runtime stores here at load.
inline constinit std::atomic<InstructionSet> instruction_set_limit{InstructionSet::kIfma};

// The last that this process may use.
inline InstructionSet usable_instruction_set() {
  return std::min(best_instruction_set(), instruction_set_limit.load(std::memory_order_relaxed));
}

}  // namespace convoy
