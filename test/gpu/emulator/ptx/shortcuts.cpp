// Long multiplication and shuffles are most of what Convoy's kernels do, and the compiler vectorises both poorly.
#include "test/gpu/emulator/ptx/shortcuts.h"

#include <algorithm>
#include <utility>

#include "test/gpu/emulator/ptx/lanewise.h"
#include "test/gpu/emulator/ptx/shuffle.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace convoy::emulator {
namespace {

#ifdef __AVX2__

using Vector [[gnu::vector_size(32), gnu::may_alias]] = std::uint32_t;
constexpr std::size_t kVectors = sizeof(Plane) / sizeof(Vector);

Vector* vectors(Plane& plane) { return reinterpret_cast<Vector*>(plane.data()); }
__m256i raw(Vector vector) { return reinterpret_cast<__m256i>(vector); }

template <class Other>
Vector vector_of(Other vector) {
  return reinterpret_cast<Vector>(vector);
}

struct Product {
  Vector low, high;
};

Product product(Vector a, Vector b) {
  const __m256i even = _mm256_mul_epu32(raw(a), raw(b));
  const __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64(raw(a), 32), _mm256_srli_epi64(raw(b), 32));
  return {vector_of(_mm256_blend_epi32(even, _mm256_slli_epi64(odd, 32), 0xAA)),
          vector_of(_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xAA))};
}

const Step* multiply_wide(const Step* step, Plane* planes) {
  const auto operand = [&, operands = step->operand](std::size_t index) { return vectors(planes[operands[index]]); };
  for (std::size_t i = 0; i < kVectors; ++i) {
    const auto [low, high] = product(operand(2)[i], operand(3)[i]);
    operand(0)[i] = low;
    operand(1)[i] = high;
  }
  return step[1].run(step + 1, planes);
}

// mad.lo.cc or madc.lo.cc, and then madc.hi.cc or madc.hi with the same factors.
template <bool kCarriesIn, bool kCarriesOut>
const Step* multiply_and_add(const Step* step, Plane* planes) {
  const auto operand = [&](std::size_t which, std::size_t index) {
    return vectors(planes[step[which].operand[index]]);
  };
  Vector* const low_sum = operand(0, 0);
  Vector* const high_sum = operand(1, 0);
  Vector* const carry = operand(0, 1);
  const Vector* const a = operand(0, 2);
  const Vector* const b = operand(0, 3);
  const Vector* const low_addend = operand(0, 4);
  const Vector* const high_addend = operand(1, kCarriesOut ? 4 : 3);
  for (std::size_t i = 0; i < kVectors; ++i) {
    const auto [low, high] = product(a[i], b[i]);
    const Vector c = low_addend[i];
    const Vector d = high_addend[i];
    const Vector sum = kCarriesIn ? low + c + carry[i] : low + c;
    const Vector middle = ((low & c) | ((low | c) & ~sum)) >> 31;
    const Vector top = high + middle + d;  // A product's high word is never all ones, so only d can make this wrap.
    low_sum[i] = sum;
    high_sum[i] = top;
    carry[i] = kCarriesOut ? vector_of(top >= d) + 1 : middle;
  }
  return step[2].run(step + 2, planes);
}

// Each lane of `b` where the top bit of `choice` is set, and otherwise of `a`.
Vector blend(Vector a, Vector b, Vector choice) {
  return vector_of(
      _mm256_blendv_ps(reinterpret_cast<__m256>(a), reinterpret_cast<__m256>(b), reinterpret_cast<__m256>(choice)));
}

// A shuffle among all 32 lanes. Most are by index with no segments and no clamp.
template <Mode kMode, bool kIsPlainIndex = false>
const Step* shuffle_whole_warp(const Step* step, Plane* planes) {
  const Vector* const from = vectors(planes[step->operand[2]]);
  const Vector values[] = {from[0], from[1], from[2], from[3]};
  Plane& results = planes[step->operand[0]];
  Plane& in_range = planes[step->operand[1]];
  Plane& distances = planes[step->operand[3]];
  if (!kIsPlainIndex) choose_sources<kMode>(results, in_range, distances, planes[step->operand[4]]);
  for (std::size_t i = 0; i < kVectors; ++i) {
    const Vector sources = vectors(kIsPlainIndex ? distances : results)[i];
    if (kIsPlainIndex) vectors(in_range)[i] = Vector{} + 1;
    const auto pick = [&](std::size_t k) {
      return vector_of(_mm256_permutevar8x32_epi32(raw(values[k]), raw(sources)));
    };
    vectors(results)[i] =
        blend(blend(pick(0), pick(1), sources << 28), blend(pick(2), pick(3), sources << 28), sources << 27);
  }
  return step[1].run(step + 1, planes);
}

// A handler for this step, or for it and the next together. Null if there is none.
Step::Handler quicker_handler(const Step* step) {
  static const Step::Handler wide = find_arithmetic("mul.wide.u32")->run;
  static const Step::Handler low_first = find_arithmetic("mad.lo.cc.u32")->run;
  static const Step::Handler low_next = find_arithmetic("madc.lo.cc.u32")->run;
  static const Step::Handler high_next = find_arithmetic("madc.hi.cc.u32")->run;
  static const Step::Handler high_last = find_arithmetic("madc.hi.u32")->run;
  if (step->run == wide) return multiply_wide;

  const bool carries_in = step[0].run == low_next;
  const bool carries_out = step[1].run == high_next;
  if ((!carries_in && step[0].run != low_first) || (!carries_out && step[1].run != high_last)) return nullptr;

  const auto& low = step[0].operand;
  const std::uint16_t* const high_inputs = &step[1].operand[carries_out ? 2 : 1];
  const bool same_factors = std::is_permutation(high_inputs, high_inputs + 2, &low[2]);
  const bool reads_low_sum = std::count(high_inputs, high_inputs + 3, low[0]) != 0;
  const bool keeps_carries = high_inputs[3] == low[1] && (!carries_in || low[5] == low[1]);
  if (!same_factors || reads_low_sum || !keeps_carries) return nullptr;
  if (carries_in) return carries_out ? multiply_and_add<true, true> : multiply_and_add<true, false>;
  return carries_out ? multiply_and_add<false, true> : multiply_and_add<false, false>;
}

Step::Handler whole_warp_shuffle(Mode mode, bool has_no_limits) {
  if (mode == Mode::kIndex && has_no_limits) return shuffle_whole_warp<Mode::kIndex, true>;
  return mode == Mode::kUp          ? shuffle_whole_warp<Mode::kUp>
         : mode == Mode::kDown      ? shuffle_whole_warp<Mode::kDown>
         : mode == Mode::kButterfly ? shuffle_whole_warp<Mode::kButterfly>
                                    : shuffle_whole_warp<Mode::kIndex>;
}

#else

Step::Handler quicker_handler(const Step* /*step*/) { return nullptr; }
Step::Handler whole_warp_shuffle(Mode /*mode*/, bool /*has_no_limits*/) { return stop; }

#endif

void list_written_planes(Program& program) {
  program.written_planes.assign(program.steps.size(), {});
  std::vector<std::size_t> listed_for(program.planes);
  std::size_t start = 0;  // Step 0 starts a block, so no run starts there.
  for (std::size_t i = 0; i < program.steps.size(); ++i) {
    if (program.steps[i].run == stop) {
      start = i + 1;
      continue;
    }
    for (std::size_t k = 0; k < program.instructions[i].outputs; ++k) {
      const std::uint16_t plane = program.steps[i].operand[k];
      if (std::exchange(listed_for[plane], start) != start) program.written_planes[start].push_back(plane);
    }
  }
}

}  // namespace

const Step* stop(const Step* step, Plane* /*planes*/) { return step; }

void link_steps(Program& program) {
  std::vector<Step>& steps = program.steps;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Instruction& instruction = program.instructions[i];
    steps[i].run = instruction.kind == Kind::kArithmetic && !instruction.is_guarded ? instruction.arithmetic : stop;
  }
  list_written_planes(program);
  for (std::size_t i = 0; i + 1 < steps.size(); ++i) {
    if (const Step::Handler quicker = quicker_handler(&steps[i])) steps[i].run = quicker;
  }

  program.whole_warp_steps = steps;
  const auto holds = [&](std::uint16_t plane, std::uint32_t value) {
    const auto constant = program.constants.find(value);
    return constant != program.constants.end() && constant->second == plane;
  };
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Instruction& instruction = program.instructions[i];
    if (instruction.kind == Kind::kShuffle && !instruction.is_guarded && holds(steps[i].operand[5], ~0U)) {
      program.whole_warp_steps[i].run = whole_warp_shuffle(instruction.mode, holds(steps[i].operand[4], kLanes - 1));
    }
  }
}

}  // namespace convoy::emulator
