// Assembles a Program: hands out planes, and maps each function's registers onto as few of them as it cheaply can.
#pragma once

#include <cstdint>
#include <vector>

#include "test/gpu/emulator/ptx/program.h"

namespace convoy::emulator {

// One word of a value: a plane, or from kFirstRegister up, a register that has no plane yet.
using Word = std::uint32_t;
using Words = std::vector<Word>;
inline constexpr Word kFirstRegister = 1U << 30;

struct Draft {
  Instruction instruction;
  Words operands;
  Word guard = 0;
  bool leaves_function = false;  // If so, a branch's target is in the program. If not, it is among the drafts.
  bool is_needless = false;
};

// Reserves planes and returns the first. Throws beyond what a Step can index.
Word reserve_planes(Program& program, std::uint32_t count, std::uint32_t alignment = 1);

// The plane that holds this value in every lane.
Word constant_plane(Program& program, std::uint32_t value);

// Appends a function that uses `registers` registers, and returns its first instruction.
std::uint32_t append_function(Program& program, const std::vector<Draft>& drafts, std::uint32_t registers);

}  // namespace convoy::emulator
