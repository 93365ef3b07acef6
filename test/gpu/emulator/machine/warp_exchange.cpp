// Instructions in which lanes wait for and read from one another.
#include <bit>

#include "test/gpu/emulator/machine/warp.h"
#include "test/gpu/emulator/ptx/shuffle.h"

namespace convoy::emulator {
namespace {

constexpr std::uint32_t kUndefined = 0xBAD5EED5;

}  // namespace

// The last operand is each lane's mask of the lanes that take part.
bool Warp::members_have_arrived(Mask lanes) const {
  const Plane& members = operand(instruction().operands - 1);
  Mask named = 0;
  Mask name_themselves = 0;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    named |= members[lane] & -Mask{(lanes & kLaneBits[lane]) != 0};
    name_themselves |= members[lane] & kLaneBits[lane];
  }
  if ((lanes & ~name_themselves) != 0) {
    fail(CUDA_ERROR_ILLEGAL_INSTRUCTION, lanes & ~name_themselves, "its mask leaves out its own lane");
  }
  // Stricter than the manual, which only leaves a value from such a lane undefined.
  if (instruction().kind == Kind::kShuffle && (named & ~alive_) != 0) {
    fail(CUDA_ERROR_ILLEGAL_INSTRUCTION, lanes, "its shuffle mask names lanes that have exited");
  }
  return (named & alive_ & ~lanes) == 0;
}

void Warp::shuffle(Mask lanes) {
  const Plane& values = operand(2);
  const Plane& distances = operand(3);
  const Plane& controls = operand(4);
  const Plane& members = operand(5);
  const Mode mode = instruction().mode;
  Plane sources;
  Plane in_range;
  if (mode == Mode::kUp) choose_sources<Mode::kUp>(sources, in_range, distances, controls);
  if (mode == Mode::kDown) choose_sources<Mode::kDown>(sources, in_range, distances, controls);
  if (mode == Mode::kButterfly) choose_sources<Mode::kButterfly>(sources, in_range, distances, controls);
  if (mode == Mode::kIndex) choose_sources<Mode::kIndex>(sources, in_range, distances, controls);
  if (is_tracing()) trace(sources, lanes);

  Plane results;
  for (std::size_t lane = 0; lane < kLanes; ++lane) results[lane] = values[sources[lane]];
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    results[lane] = (members[lane] >> sources[lane] & 1) != 0 ? results[lane] : kUndefined;
  }
  write(0, results, lanes);
  write(1, in_range, lanes);
}

void Warp::vote(Mask lanes) {
  const Mask in_favour = nonzero_lanes(operand(1));
  const Mode mode = instruction().mode;
  Plane results;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    const Mask voters = operand(2)[lane] & lanes;
    const Mask ballot = in_favour & voters;
    results[lane] = mode == Mode::kBallot ? ballot
                    : mode == Mode::kAll  ? ballot == voters
                    : mode == Mode::kAny  ? ballot != 0
                                          : ballot == voters || ballot == 0;
  }
  write(0, results, lanes);
}

}  // namespace convoy::emulator
