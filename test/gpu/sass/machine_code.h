// Reads compiled CUDA code, through NVIDIA's cuobjdump and nvdisasm.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace convoy::test {

struct MachineInstruction {
  std::string opcode;
  std::size_t ptx_line;  // 0 unless the code was assembled with -lineinfo.
};

// A kernel, with the functions that it calls.
struct MachineKernel {
  std::size_t registers = 0;
  std::size_t stack_bytes = 0;                          // Spilled registers go here, and arrays with a variable index.
  std::vector<std::vector<MachineInstruction>> blocks;  // Each is entered only at its start, and left only at its end.

  std::size_t instruction_count() const;
};

using MachineKernels = std::map<std::string, MachineKernel>;

// The kernels of build/kernels/NAME.sm_90.cubin, by name.
const MachineKernels& sm90_code(const std::string& name);

}  // namespace convoy::test
