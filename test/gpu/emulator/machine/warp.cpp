// Control flow. Of lanes that have diverged, those earliest in the program run first, so they catch the others up.
#include "test/gpu/emulator/machine/warp.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "test/gpu/emulator/failure.h"

namespace convoy::emulator {
namespace {

Extent position_in(const Extent& size, std::uint64_t index) {
  return {static_cast<std::uint32_t>(index % size[0]), static_cast<std::uint32_t>(index / size[0] % size[1]),
          static_cast<std::uint32_t>(index / size[0] / size[1])};
}

}  // namespace

Warp::Warp(Grid& grid, std::uint64_t block, std::uint32_t first_thread)
    : grid_(grid),
      program_(*grid.launch.program),
      block_(block),
      first_thread_(first_thread),
      planes_(grid.initial_planes) {
  const Launch& launch = grid.launch;
  const std::uint64_t lanes = std::min<std::uint64_t>(kLanes, volume(launch.block_size) - first_thread);
  alive_ = ~Mask{0} >> (kLanes - lanes);
  parked_.push_back({program_.entry, alive_});

  ThreadPosition position{{}, launch.block_size, position_in(launch.grid_size, block), launch.grid_size, 0};
  for (; position.lane < lanes; ++position.lane) {
    position.thread = position_in(launch.block_size, first_thread + position.lane);
    for (const auto& [plane, value] : program_.special_registers) planes_[plane][position.lane] = value(position);
  }
  if (launch.register_flip) {
    const std::uint64_t lane = launch.register_flip->thread - block * volume(launch.block_size) - first_thread;
    if (lane < lanes) lane_to_flip_ = kLaneBits[lane];
    instructions_before_flip_ = launch.register_flip->after;
  }
}

bool Warp::run_to_barrier() {
  if (parked_.front().wait == Wait::kBarrier) parked_.front() = {parked_.front().next + 1, alive_};
  while (!parked_.empty()) {
    const auto first = std::min_element(parked_.begin(), parked_.end(), [](const Path& a, const Path& b) {
      return std::pair(a.wait, a.next) < std::pair(b.wait, b.next);
    });
    const Path path = *first;
    current_ = path.next;
    if (path.wait == Wait::kMembers) fail(CUDA_ERROR_ILLEGAL_INSTRUCTION, path.lanes, "its mask names inactive lanes");
    if (path.wait == Wait::kBarrier) {
      if (path.lanes != alive_) fail(CUDA_ERROR_ILLEGAL_INSTRUCTION, path.lanes, "only part of the warp is here");
      return true;
    }
    parked_.erase(first);
    follow(path);
  }
  return false;
}

void Warp::require_same_barrier(const Warp& other) const {
  if (instruction().target != other.instruction().target) {
    fail(CUDA_ERROR_ILLEGAL_INSTRUCTION, alive_, "another warp waits at a different barrier");
  }
}

// Runs some lanes until they exit, must wait, or should let others run.
void Warp::follow(Path path) {
  Mask lanes = path.lanes;
  for (current_ = path.next; lanes != 0; ++current_) {
    if (lane_to_flip_ == 0) run_steps(lanes);
    const Kind kind = instruction().kind;
    const Mask active = guarded(lanes);
    if (is_tracing() && kind != Kind::kArithmetic) grid_.outcome.trace(std::uint64_t{current_} << 32 | active);
    if (active == 0) continue;
    if ((active & lane_to_flip_) != 0 && kind != Kind::kBlock && instructions_before_flip_ > 0) {
      --instructions_before_flip_;
    }
    switch (kind) {
      case Kind::kArithmetic:
        compute(active);
        break;
      case Kind::kBlock:
        if (should_yield()) return park({current_, lanes});
        enter_block(lanes);
        break;
      case Kind::kBranch:
        if (active == lanes) {
          current_ = instruction().target - 1;
        } else {
          park({instruction().target, active});
          lanes &= ~active;
        }
        break;
      case Kind::kReturn:
        return_to_callers(active);
        lanes &= ~active;
        break;
      case Kind::kExit:
        exit(active);
        lanes &= ~active;
        break;
      case Kind::kTrap:
        fail(CUDA_ERROR_LAUNCH_FAILED, active, "trap");
      case Kind::kLoad:
      case Kind::kStore:
        access_memory(active);
        break;
      case Kind::kActiveMask:
        for (Mask rest = active; rest != 0; rest &= rest - 1) operand(0)[std::countr_zero(rest)] = active;
        break;
      case Kind::kShuffle:
      case Kind::kVote:
      case Kind::kWarpBarrier:
        if (!members_have_arrived(active)) return park({current_, lanes, Wait::kMembers});
        if (kind == Kind::kShuffle) shuffle(active);
        if (kind == Kind::kVote) vote(active);
        break;
      case Kind::kBarrier:
        return park({current_, lanes, Wait::kBarrier});
    }
  }
}

// Goes on to the next stop. Handlers know no mask, so what they overwrite in other lanes is put back afterwards.
inline void Warp::run_steps(Mask lanes) {
  const bool is_whole = lanes == ~Mask{0} && !is_tracing();
  const Step* const steps = is_whole ? program_.whole_warp_steps.data() : program_.steps.data();
  const auto run = [&] {
    current_ = static_cast<std::uint32_t>(steps[current_].run(steps + current_, planes_.data()) - steps);
  };
  if (lanes == alive_) return run();

  const std::vector<std::uint16_t>& written = program_.written_planes[current_];
  if (written.empty()) return;  // At a stop, or midway between two after a flip.
  std::vector<Plane>& saved = grid_.saved_planes;
  if (saved.size() < written.size()) saved.resize(written.size());
  for (std::size_t i = 0; i < written.size(); ++i) saved[i] = planes_[written[i]];
  run();
  for (std::size_t i = 0; i < written.size(); ++i) copy_lanes(planes_[written[i]], saved[i], ~lanes);
}

// Lanes that are joined by others look again at what they were waiting for.
void Warp::park(Path path) {
  for (Path& other : parked_) {
    if (other.next != path.next) continue;
    other = {path.next, path.lanes | other.lanes};
    return;
  }
  parked_.push_back(path);
}

bool Warp::should_yield() const {
  return std::any_of(parked_.begin(), parked_.end(),
                     [&](const Path& other) { return other.wait == Wait::kNothing && other.next <= current_; });
}

Mask Warp::guarded(Mask lanes) const {
  if (!instruction().is_guarded) return lanes;
  const Mask chosen = nonzero_lanes(planes_[instruction().guard]);
  return lanes & (instruction().guard_is_negated ? ~chosen : chosen);
}

void Warp::enter_block(Mask lanes) {
  const std::uint32_t block = instruction().target;
  ++grid_.outcome.block_runs[block];
  grid_.outcome.report.thread_instructions += program_.blocks[block].instructions * std::popcount(lanes);
}

// A single step, for a guard or a flip.
void Warp::compute(Mask lanes) {
  const std::size_t outputs = instruction().outputs;
  Plane before[3];
  for (std::size_t i = 0; i < outputs; ++i) before[i] = operand(i);
  const Step alone[] = {program_.steps[current_], {stop}};
  instruction().arithmetic(alone, planes_.data());
  for (std::size_t i = 0; i < outputs; ++i) copy_lanes(operand(i), before[i], ~lanes);

  if ((lanes & lane_to_flip_) != 0 && instructions_before_flip_ == 0) {
    operand(0)[std::countr_zero(lane_to_flip_)] ^= 1U << grid_.launch.register_flip->bit % 32;
    lane_to_flip_ = 0;
  }
}

void Warp::return_to_callers(Mask lanes) {
  while (lanes != 0) {
    const std::uint32_t block = operand(0)[std::countr_zero(lanes)];
    const Mask together = lanes & lanes_equal_to(operand(0), block);
    park({program_.blocks[block].start, together});
    lanes &= ~together;
  }
}

void Warp::exit(Mask lanes) {
  if (grid_.launch.retains_memory) retain_local_memory(lanes);
  alive_ &= ~lanes;
  for (Path& other : parked_) {
    if (other.wait == Wait::kMembers) other.wait = Wait::kNothing;
  }
}

void Warp::retain_local_memory(Mask lanes) {
  for (const PlaneRange& variable : program_.local_variables) {
    for (Mask rest = lanes; rest != 0; rest &= rest - 1) {
      Storage& bytes = grid_.outcome.local_memory.emplace_back((variable.bytes + 3) / 4 * 4);
      for (std::size_t word = 0; word < bytes.size() / 4; ++word) {
        std::memcpy(&bytes[4 * word], &planes_[variable.first + word][std::countr_zero(rest)], 4);
      }
    }
  }
}

void Warp::trace(const Plane& values, Mask lanes) {
  for (Mask rest = lanes; rest != 0; rest &= rest - 1) grid_.outcome.trace(values[std::countr_zero(rest)]);
}

void Warp::fail(CUresult code, Mask lanes, const std::string& problem) const {
  throw Failure{code, program_.name + ", PTX line " + std::to_string(instruction().line) + ", block " +
                          std::to_string(block_) + ", thread " +
                          std::to_string(first_thread_ + std::countr_zero(lanes)) + ": " + problem};
}

}  // namespace convoy::emulator
