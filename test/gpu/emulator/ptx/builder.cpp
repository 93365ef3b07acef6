// nvcc names a new register for nearly every result. Linear-scan allocation keeps the busy ones in the first-level
// cache.
#include "test/gpu/emulator/ptx/builder.h"

#include <algorithm>
#include <limits>

#include "test/gpu/emulator/failure.h"

namespace convoy::emulator {
namespace {

// Instruction i reads at time 2i and writes at 2i + 1, so that its result may replace an operand that dies there.
struct Lifetime {
  std::uint32_t start = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t end = 0;
  bool is_temporary = false;  // In each block that it appears in, it is written before it is read.
  std::uint32_t block = 0;
};

// For each instruction, the first and last of the outermost loop around it. Loops that overlap count as one.
std::vector<std::pair<std::uint32_t, std::uint32_t>> outermost_loops(const std::vector<Draft>& drafts) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> loops(drafts.size());
  std::uint32_t last = 0;
  auto first = static_cast<std::uint32_t>(drafts.size());
  for (std::uint32_t i = first; i-- > 0;) {
    if (i < first) first = last = i;
    const Instruction& instruction = drafts[i].instruction;
    if (instruction.kind == Kind::kBranch && !drafts[i].leaves_function) first = std::min(first, instruction.target);
    loops[i].second = last;
  }
  for (std::uint32_t i = 0; i < loops.size(); ++i) {
    loops[i].first = i > 0 && loops[i - 1].second == loops[i].second ? loops[i - 1].first : i;
  }
  return loops;
}

std::vector<Lifetime> find_lifetimes(const std::vector<Draft>& drafts, std::uint32_t registers) {
  std::vector<Lifetime> lifetimes(registers);
  std::uint32_t block = 0;
  const auto touch = [&](Word word, std::uint32_t time, bool overwrites) {
    if (word < kFirstRegister) return;
    Lifetime& lifetime = lifetimes[word - kFirstRegister];
    if (lifetime.start > time) {
      lifetime = {.start = time, .is_temporary = overwrites};
    } else if (lifetime.block != block && !overwrites) {
      lifetime.is_temporary = false;
    }
    lifetime.end = time;
    lifetime.block = block;
  };
  for (std::uint32_t i = 0; i < drafts.size(); ++i) {
    const auto& [instruction, operands, guard, leaves_function, is_needless] = drafts[i];
    block += instruction.kind == Kind::kBlock;
    touch(guard, 2 * i, false);
    for (std::size_t k = instruction.outputs; k < operands.size(); ++k) touch(operands[k], 2 * i, false);
    for (std::size_t k = 0; k < instruction.outputs; ++k) touch(operands[k], 2 * i + 1, !instruction.is_guarded);
  }

  const auto loops = outermost_loops(drafts);
  for (Lifetime& lifetime : lifetimes) {
    if (lifetime.is_temporary || lifetime.start > lifetime.end) continue;
    lifetime.start = 2 * loops[lifetime.start / 2].first;
    lifetime.end = 2 * loops[lifetime.end / 2].second + 1;
  }
  return lifetimes;
}

Words assign_planes(Program& program, const std::vector<Lifetime>& lifetimes) {
  std::vector<std::uint64_t> events;  // Time, then whether it is a death, then the register.
  for (std::uint32_t i = 0; i < lifetimes.size(); ++i) {
    if (lifetimes[i].start > lifetimes[i].end) continue;
    events.push_back(std::uint64_t{lifetimes[i].start} << 33 | i);
    events.push_back((std::uint64_t{lifetimes[i].end} << 1 | 1) << 32 | i);
  }
  std::sort(events.begin(), events.end());

  Words planes(lifetimes.size());
  Words unused;
  for (const std::uint64_t event : events) {
    Word& plane = planes[static_cast<std::uint32_t>(event)];
    if ((event >> 32 & 1) != 0) {
      unused.push_back(plane);
    } else if (unused.empty()) {
      plane = reserve_planes(program, 1);
    } else {
      plane = unused.back();
      unused.pop_back();
    }
  }
  return planes;
}

}  // namespace

Word reserve_planes(Program& program, std::uint32_t count, std::uint32_t alignment) {
  const Word first = (program.planes + alignment - 1) / alignment * alignment;
  program.planes = first + count;
  require(program.planes <= std::numeric_limits<std::uint16_t>::max(), CUDA_ERROR_OUT_OF_MEMORY,
          "a thread needs more than the emulator's 256 KB of registers and local memory");
  program.is_addressable.resize(program.planes);
  return first;
}

Word constant_plane(Program& program, std::uint32_t value) {
  const auto [entry, is_new] = program.constants.try_emplace(value);
  if (is_new) entry->second = reserve_planes(program, 1);
  return entry->second;
}

std::uint32_t append_function(Program& program, const std::vector<Draft>& drafts, std::uint32_t registers) {
  const Words planes = assign_planes(program, find_lifetimes(drafts, registers));
  const auto plane_of = [&](Word word) {
    return static_cast<std::uint16_t>(word < kFirstRegister ? word : planes[word - kFirstRegister]);
  };
  const auto entry = static_cast<std::uint32_t>(program.steps.size());
  std::vector<std::uint32_t> places{entry};
  for (const Draft& draft : drafts) places.push_back(places.back() + !draft.is_needless);
  for (const Draft& draft : drafts) {
    if (draft.is_needless) continue;
    Instruction instruction = draft.instruction;
    instruction.operands = static_cast<std::uint8_t>(draft.operands.size());
    instruction.guard = plane_of(draft.guard);
    if (instruction.kind == Kind::kBranch && !draft.leaves_function) instruction.target = places[instruction.target];
    const auto index = static_cast<std::uint32_t>(program.steps.size());
    if (instruction.kind == Kind::kBlock) program.blocks[instruction.target].start = index;
    if (instruction.reads_carry) program.carries.push_back(index);

    Step step{};
    std::transform(draft.operands.begin(), draft.operands.end(), step.operand.begin(), plane_of);
    program.steps.push_back(step);
    program.instructions.push_back(instruction);
  }
  return entry;
}

}  // namespace convoy::emulator
