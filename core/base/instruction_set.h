// The instruction sets for which Convoy has CPU code.
#pragma once

#include <cstdint>

namespace convoy {

// A processor that has one also has those before it.
enum class InstructionSet : std::uint8_t { kWords, kAvx2, kIfma };

// The last that this processor has. cmake/Vector.cmake compiles each set's code for the features that are tested here.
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

}  // namespace convoy
