// Runs one launch, block after block, on the calling thread.
#pragma once

#include <optional>
#include <vector>

#include "test/gpu/emulator/control.h"
#include "test/gpu/emulator/machine/memory.h"
#include "test/gpu/emulator/ptx/program.h"

namespace convoy::emulator {

struct Launch {
  std::shared_ptr<const Program> program;
  Extent grid_size, block_size;
  std::uint32_t dynamic_shared_bytes;
  std::vector<Storage> arguments;
  BufferFinder find_buffer;
  Trace trace = Trace::kOff;
  bool retains_memory = false;
  std::optional<Fault> register_flip;
};

struct Outcome {
  Report report;
  std::vector<std::uint64_t> block_runs;  // For each basic block.
  std::vector<Storage> shared_memory;     // As each block left it, if the launch retains memory.
  std::vector<Storage> local_memory;      // Likewise, for each variable of each thread.

  void trace(std::uint64_t event) {
    const std::uint64_t mixed = (report.trace_digest + event + 1) * 0x9E3779B97F4A7C15;
    report.trace_digest = mixed ^ mixed >> 32;
  }
};

// Throws a Failure if the kernel does something illegal.
Outcome run(const Launch& launch);

// A copy in which one instruction takes the carry flag to be clear.
Program without_carry(Program program, std::uint64_t carry);

}  // namespace convoy::emulator
