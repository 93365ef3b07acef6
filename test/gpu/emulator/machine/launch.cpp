// Sets up each block's warps, and runs them in turn from barrier to barrier.
#include "test/gpu/emulator/machine/launch.h"

#include <algorithm>
#include <cstring>
#include <list>

#include "test/gpu/emulator/failure.h"
#include "test/gpu/emulator/machine/warp.h"
#include "test/gpu/emulator/ptx/shortcuts.h"

namespace convoy::emulator {
namespace {

// What every warp starts with: constants and arguments, and garbage in the rest.
std::vector<Plane> initial_planes(const Launch& launch) {
  const Program& program = *launch.program;
  std::vector<Plane> planes(program.planes);
  fill_with_garbage(planes.data(), planes.size() * sizeof(Plane));
  for (const auto& [value, plane] : program.constants) planes[plane].fill(value);
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    const Storage& argument = launch.arguments[i];
    for (std::size_t offset = 0; offset < argument.size(); offset += 4) {
      std::uint32_t word = 0;
      std::memcpy(&word, &argument[offset], std::min<std::size_t>(4, argument.size() - offset));
      planes[program.parameters[i].first + offset / 4].fill(word);
    }
  }
  return planes;
}

void run_block(Grid& grid, std::uint64_t block) {
  fill_with_garbage(grid.shared.data(), grid.shared.size());
  std::list<Warp> waiting;
  for (std::uint32_t thread = 0; thread < volume(grid.launch.block_size); thread += kLanes) {
    if (!waiting.emplace_back(grid, block, thread).run_to_barrier()) waiting.pop_back();
  }
  while (!waiting.empty()) {
    for (const Warp& warp : waiting) warp.require_same_barrier(waiting.front());
    for (auto warp = waiting.begin(); warp != waiting.end();) {
      warp = warp->run_to_barrier() ? std::next(warp) : waiting.erase(warp);
    }
  }
  if (grid.launch.retains_memory) grid.outcome.shared_memory.push_back(grid.shared);
}

}  // namespace

Outcome run(const Launch& launch) {
  const Program& program = *launch.program;
  Grid grid{launch, initial_planes(launch), Storage(program.shared_bytes + launch.dynamic_shared_bytes)};
  Outcome& outcome = grid.outcome;
  outcome.block_runs.resize(program.blocks.size());
  for (std::uint64_t block = 0; block < volume(launch.grid_size); ++block) run_block(grid, block);

  outcome.report.launches = 1;
  outcome.report.threads = volume(launch.grid_size) * volume(launch.block_size);
  for (std::size_t i = 0; i < program.blocks.size(); ++i) {
    outcome.report.warp_instructions += outcome.block_runs[i] * program.blocks[i].instructions;
  }
  return std::move(outcome);
}

Program without_carry(Program program, std::uint64_t carry) {
  require(carry < program.carries.size(), CUDA_ERROR_INVALID_VALUE, "the kernel has no such carry to drop");
  const std::uint32_t index = program.carries[carry];
  program.steps[index].operand[program.instructions[index].operands - 1] =
      static_cast<std::uint16_t>(program.constants.at(0));
  link_steps(program);
  return program;
}

}  // namespace convoy::emulator
