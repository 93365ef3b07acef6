// Thirty-two threads that run together. warp.cpp schedules them, warp_memory.cpp has their loads and stores, and
// warp_exchange.cpp their shuffles and votes.
#pragma once

#include <cuda.h>

#include <optional>
#include <string>
#include <vector>

#include "test/gpu/emulator/machine/launch.h"

namespace convoy::emulator {

// A set of lanes, with lane 0 in bit 0.
using Mask = std::uint32_t;

inline constexpr Plane kLaneBits = [] {
  Plane bits{};
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

inline Mask lanes_equal_to(const Plane& values, std::uint32_t value) {
  Mask mask = 0;
  for (std::size_t lane = 0; lane < kLanes; ++lane) mask |= kLaneBits[lane] & -Mask{values[lane] == value};
  return mask;
}

inline Mask nonzero_lanes(const Plane& values) { return ~lanes_equal_to(values, 0); }

inline void copy_lanes(Plane& to, const Plane& from, Mask lanes) {
#pragma GCC ivdep
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    to[lane] ^= (to[lane] ^ from[lane]) & -Mask{(lanes & kLaneBits[lane]) != 0};
  }
}

// What the warps of a launch share.
struct Grid {
  struct KnownBuffer {
    std::uint32_t window;
    std::shared_ptr<DeviceBuffer> buffer;
  };

  const Launch& launch;
  const std::vector<Plane> initial_planes;
  Storage shared;
  std::vector<KnownBuffer> buffers;  // In order of first use, which is what a trace knows them by.
  std::vector<Plane> saved_planes;
  Outcome outcome;
};

class Warp {
 public:
  Warp(Grid& grid, std::uint64_t block, std::uint32_t first_thread);

  // Leaves the barrier that it is at, if any. Returns true at the next one, and false once every lane has exited.
  bool run_to_barrier();
  void require_same_barrier(const Warp& other) const;

 private:
  enum class Wait : std::uint8_t { kNothing, kMembers, kBarrier };

  // Lanes that are at the same instruction.
  struct Path {
    std::uint32_t next;
    Mask lanes;
    Wait wait = Wait::kNothing;
  };

  void follow(Path path);
  void run_steps(Mask lanes);
  void park(Path path);
  bool should_yield() const;
  Mask guarded(Mask lanes) const;
  void enter_block(Mask lanes);
  void compute(Mask lanes);
  void return_to_callers(Mask lanes);
  void exit(Mask lanes);
  void retain_local_memory(Mask lanes);

  void access_memory(Mask lanes);
  void access_window(std::uint32_t window, const Plane& wanted, Mask lanes);
  void access_local(const Plane& offsets, bool is_uniform, Mask lanes);
  void transfer(std::uint8_t* base, const Plane& offsets, std::uint32_t word_stride, Mask lanes);
  DeviceBuffer& buffer(std::uint32_t window, Mask lanes);
  void trace_shared(const Plane& offsets, Mask lanes);

  bool members_have_arrived(Mask lanes) const;
  void shuffle(Mask lanes);
  void vote(Mask lanes);

  const Instruction& instruction() const { return program_.instructions[current_]; }
  Plane& operand(std::size_t index) { return planes_[program_.steps[current_].operand[index]]; }
  const Plane& operand(std::size_t index) const { return planes_[program_.steps[current_].operand[index]]; }
  void write(std::size_t index, const Plane& values, Mask lanes);
  bool is_tracing() const { return grid_.launch.trace != Trace::kOff; }
  void trace(const Plane& values, Mask lanes);
  [[noreturn]] void fail(CUresult code, Mask lanes, const std::string& problem) const;

  Grid& grid_;
  const Program& program_;
  const std::uint64_t block_;
  const std::uint32_t first_thread_;
  std::vector<Plane> planes_;
  Mask alive_;
  std::vector<Path> parked_;
  std::uint32_t current_ = 0;
  Mask lane_to_flip_ = 0;
  std::uint64_t instructions_before_flip_ = 0;
};

inline void Warp::write(std::size_t index, const Plane& values, Mask lanes) {
  if (lanes == alive_) {
    operand(index) = values;
  } else {
    copy_lanes(operand(index), values, lanes);
  }
}

}  // namespace convoy::emulator
