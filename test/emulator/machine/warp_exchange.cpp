// Instructions in which lanes wait for and read from one another.
#include <bit>

#include "test/emulator/machine/warp.h"

namespace convoy::emulator {
namespace {

constexpr std::uint32_t kUndefined = 0xBAD5EED5;

// The lane that each lane reads, and whether it is within the clamp, as the PTX manual defines them.
template <Mode kMode>
void choose_sources(Plane& sources, Plane& in_range, const Plane& distances, const Plane& controls) {
  for (int lane = 0; lane < int{kLanes}; ++lane) {
    const auto distance = static_cast<int>(distances[lane] & 31);
    const auto segment = static_cast<int>(controls[lane] >> 8 & 31);
    const int limit = (lane & segment) | (static_cast<int>(controls[lane] & 31) & ~segment);
    const int source = kMode == Mode::kUp          ? lane - distance
                       : kMode == Mode::kDown      ? lane + distance
                       : kMode == Mode::kButterfly ? lane ^ distance
                                                   : (lane & segment) | (distance & ~segment);
    const bool is_in_range = kMode == Mode::kUp ? source >= limit : source <= limit;
    in_range[lane] = is_in_range;
    sources[lane] = is_in_range ? source : lane;
  }
}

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
  const std::size_t outputs = instruction().outputs;
  const Plane& values = operand(outputs);
  const Plane& distances = operand(outputs + 1);
  const Plane& controls = operand(outputs + 2);
  const Plane& members = operand(outputs + 3);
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
  if (outputs == 2) write(1, in_range, lanes);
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
