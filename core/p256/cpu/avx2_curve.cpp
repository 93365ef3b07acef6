// The curve on AVX2, through Google's Highway, of which only headers are used. The file is compiled for any x86-64, and
// only the marked region for AVX2. Everything defined there is private to the file, so the linker cannot give it to
// code that runs without AVX2.
#include "core/p256/cpu/curve.h"

#ifdef CONVOY_HAS_HIGHWAY

// All that the region's headers need must come before it.
#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>

#include "core/p256/cpu/limbs.h"

#define HWY_BASELINE_TARGETS HWY_AVX2
#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLE_BMI2_FMA
#define HWY_DISABLE_F16C
#define HWY_DISABLE_PCLMUL_AES
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();

#include "core/p256/cpu/curve_over.h"
#include "core/p256/cpu/lane_field.h"

namespace convoy::p256 {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A Limb lies in the low half of its 64-bit lane. The high half holds anything.
struct Avx2 {
  static constexpr const char* kName = "AVX2";
  static constexpr std::size_t kLanes = 4;

  static constexpr hn::FixedTag<std::int32_t, 2 * kLanes> kLimbs{};
  static constexpr hn::FixedTag<std::uint64_t, kLanes> kWides{};
  using Limb = hn::Vec<decltype(kLimbs)>;
  using Wide = hn::Vec<decltype(kWides)>;

  static HWY_INLINE Limb limb(std::int32_t value) { return hn::Set(kLimbs, value); }
  static HWY_INLINE Limb add_limbs(Limb a, Limb b) { return hn::Add(a, b); }
  static HWY_INLINE Limb subtract_limbs(Limb a, Limb b) { return hn::Sub(a, b); }
  static HWY_INLINE Wide multiply(Limb a, Limb b) { return hn::BitCast(kWides, hn::MulEven(a, b)); }

  // -1 for a negative term, and otherwise 0.
  static HWY_INLINE Limb signs(const Term* terms) {
    const Limb bits = hn::BitCast(kLimbs, hn::LoadU(kWides, &terms->bits));
    return hn::Neg(hn::And(bits, limb(1)));
  }

  // ones - a in the lanes whose sign is -1. `ones` is -1, or a run of low bits that covers a.
  static HWY_INLINE Limb flip(Limb a, Limb signs, std::int32_t ones) { return hn::Xor(a, hn::And(signs, limb(ones))); }

  template <std::size_t kDistance>
  static HWY_INLINE Limb swap_lanes(Limb a) {
    return kDistance == 1 ? hn::Shuffle1032(a) : hn::SwapAdjacentBlocks(a);
  }

  static HWY_INLINE Wide wide(std::uint64_t value) { return hn::Set(kWides, value); }
  static HWY_INLINE Wide add(Wide a, Wide b) { return hn::Add(a, b); }
  static HWY_INLINE Wide subtract(Wide a, Wide b) { return hn::Sub(a, b); }
  static HWY_INLINE Wide shift_left(Wide a, int bits) { return hn::ShiftLeftSame(a, bits); }
  static HWY_INLINE Wide shift_right(Wide a, int bits) { return hn::ShiftRightSame(a, bits); }

  // 64 bits from the middle of two words.
  static HWY_INLINE Wide funnel(Wide low, Wide high, int shift) {
    return hn::Or(shift_right(low, shift), shift_left(high, 64 - shift));
  }

  // A number in [0, 2^64) is low_bits + carry * 2^29.
  static HWY_INLINE Wide low_bits(Wide a) { return hn::And(a, wide(kLimbMask)); }
  static HWY_INLINE Wide carry(Wide a) { return shift_right(a, kLimbBits); }
  static HWY_INLINE Limb low_limb(Wide a) { return hn::BitCast(kLimbs, low_bits(a)); }

  // a - bias, which must fit. The bias is a multiple of 2^32.
  static HWY_INLINE Limb narrow(Wide a, std::uint64_t /*bias*/) { return hn::BitCast(kLimbs, a); }

  // Word i of each lane's number.
  static HWY_INLINE void load_words(Wide* words, const std::array<const U256*, kLanes>& values) {
    const hn::Half<decltype(kWides)> half;
#pragma GCC unroll 2
    for (std::size_t i = 0; i < 4; i += 2) {
      const Wide even = hn::Combine(kWides, hn::LoadU(half, &(*values[2])[i]), hn::LoadU(half, &(*values[0])[i]));
      const Wide odd = hn::Combine(kWides, hn::LoadU(half, &(*values[3])[i]), hn::LoadU(half, &(*values[1])[i]));
      words[i] = hn::InterleaveLower(kWides, even, odd);
      words[i + 1] = hn::InterleaveUpper(kWides, even, odd);
    }
  }

  // Lane i goes to out[2 * i]. The second takes only limbs in [0, 2^29).
  static HWY_INLINE void store(std::int32_t* out, Limb a) { hn::Store(a, kLimbs, out); }
  static HWY_INLINE void store_carried(std::int32_t* out, Limb a) { store(out, a); }

  // Left alone, compilers take all the products first and keep every limb at hand, and so run out of registers.
  static HWY_INLINE Wide pinned(Wide a) {
    asm volatile("" : "+x"(a.raw));
    return a;
  }
  static HWY_INLINE void forget_loads() { asm volatile("" ::: "memory"); }
};

constexpr CurveOver<LaneField<Avx2>> kAvx2Curve;

}  // namespace
}  // namespace convoy::p256

HWY_AFTER_NAMESPACE();

const convoy::p256::Curve* convoy::p256::avx2_curve() { return __builtin_cpu_supports("avx2") ? &kAvx2Curve : nullptr; }

#else

const convoy::p256::Curve* convoy::p256::avx2_curve() { return nullptr; }

#endif
