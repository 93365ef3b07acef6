// A kernel and the functions that it calls, decoded for a whole warp at a time.
//
// A warp's state is an array of planes, each holding one 32-bit word for each of the 32 lanes. Registers, predicates,
// the carry flag, constants, parameters and local memory all live in planes. A 64-bit value takes two, low word first.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "test/gpu/emulator/ptx/source.h"

namespace convoy::emulator {

inline constexpr std::uint32_t kLanes = 32;
inline constexpr std::size_t kMaxOperands = 12;

struct alignas(64) Plane : std::array<std::uint32_t, kLanes> {};

// The high word of a generic address says which memory it lies in, and the low word is the offset.
inline constexpr std::uint32_t kSharedWindow = 0x7E000001;
inline constexpr std::uint32_t kLocalWindow = 0x7E000003;

// The part of an instruction that straight-line arithmetic needs, kept apart so that it packs the cache.
struct Step {
  // Does its step and goes on to the next, with no regard for masks. Returns the step at which that had to stop.
  using Handler = const Step* (*)(const Step*, Plane*);

  Handler run;
  std::array<std::uint16_t, kMaxOperands> operand;  // Planes: the outputs, and then the inputs.
};

// The handler of a step that needs the warp's attention: all but unguarded arithmetic.
const Step* stop(const Step* step, Plane* planes);

// Each comment lists the outputs, and then the inputs.
enum class Kind : std::uint8_t {
  kArithmetic,   // value, carry if any; operands, carry if any
  kBlock,        // Starts basic block number `target`.
  kBranch,       // To `target`.
  kReturn,       // ; the block to go to
  kExit,         //
  kTrap,         //
  kLoad,         // elements; address low, address high
  kStore,        // ; address low, address high, elements
  kShuffle,      // value, whether the source was in range; value, lane, clamp, members
  kVote,         // result; predicate, members
  kActiveMask,   // mask
  kWarpBarrier,  // ; members
  kBarrier,      // Barrier number `target`.
};

enum class Mode : std::uint8_t { kNone, kUp, kDown, kButterfly, kIndex, kAll, kAny, kUniform, kBallot };

struct Instruction {
  Kind kind;
  Mode mode = Mode::kNone;
  Space space = Space::kGeneric;
  std::uint8_t outputs = 0;
  std::uint8_t operands = 0;
  std::uint8_t element_bytes = 0;  // 1, 2 or 4: a 64-bit element counts as two.
  bool is_signed = false;
  bool is_short_address = false;  // In a 32-bit register, so adding the offset wraps.
  bool reads_carry = false;
  bool is_guarded = false;
  bool guard_is_negated = false;
  std::uint16_t guard = 0;
  std::int32_t offset = 0;
  std::uint32_t target = 0;
  std::uint32_t line = 0;
  Step::Handler arithmetic = nullptr;
};

struct Block {
  std::string label;           // The last label at or before it, or else its function's name.
  std::uint32_t instructions;  // As the PTX counts them.
  std::uint32_t after_line;    // Its instructions follow this line of the PTX.
  std::uint32_t start = 0;
};

struct ThreadPosition {
  Extent thread, block_size, block, grid_size;
  std::uint32_t lane;
};

using SpecialRegister = std::uint32_t (*)(const ThreadPosition&);

struct PlaneRange {
  std::uint32_t first;
  std::uint32_t bytes;  // In each lane.
};

struct Program {
  std::string name;
  Extent max_block, required_block;
  std::vector<Step> steps;
  std::vector<Instruction> instructions;  // One for each step.
  std::vector<Step> whole_warp_steps;     // The same, but shuffles need not stop if all 32 lanes are active.
  std::vector<std::vector<std::uint16_t>> written_planes;  // For a step after a stop: all written up to the next stop.
  std::vector<Block> blocks;
  std::uint32_t entry = 0;

  std::uint32_t planes = 0;
  std::map<std::uint32_t, std::uint32_t> constants;  // From value to plane. Zero is always there.
  std::map<std::uint32_t, SpecialRegister> special_registers;
  std::vector<PlaneRange> parameters;
  std::vector<PlaneRange> local_variables;
  std::vector<bool> is_addressable;  // For each plane. Its local address is four times its index.
  std::uint32_t shared_bytes = 0;    // Dynamic shared memory starts here.

  std::vector<std::uint32_t> carries;  // The instructions that read the carry flag.
};

using Addresses = std::map<std::string_view, std::uint64_t>;

// `globals` says where the module's global and constant variables are. Throws a Failure on what it does not know.
Program decode(const Source& source, const Function& kernel, const Addresses& globals);

}  // namespace convoy::emulator
