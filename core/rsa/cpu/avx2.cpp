// The multiplier on AVX2. Nothing else in RSA is compiled for those instructions, and all that is has internal linkage,
// so the linker cannot hand it to a processor without them.
#include "core/rsa/cpu/multiplier.h"

#ifdef __x86_64__

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2")
#endif

#include "core/rsa/cpu/montgomery.h"

namespace convoy::rsa {
namespace {

struct Avx2 {
  using Stored = Row;
  using Register [[gnu::vector_size(sizeof(Row)), gnu::may_alias]] = std::uint64_t;

  Avx2() = default;
  explicit Avx2(Register lanes) : value(lanes) {}

  static Avx2 load(const Row& row) { return Avx2(*reinterpret_cast<const Register*>(&row)); }
  void store(Row& row) const { *reinterpret_cast<Register*>(&row) = value; }

  Avx2 operator+(Avx2 other) const { return Avx2(value + other.value); }
  // Clang makes three multiplications of the intrinsic wherever it has hoisted a factor out of a loop.
  Avx2 operator*(Avx2 other) const {
    Register product;
    asm("vpmuludq %2, %1, %0" : "=x"(product) : "x"(value), "x"(other.value));
    return Avx2(product);
  }
  Avx2 limb() const { return Avx2(value & kLimbMask); }
  Avx2 carry() const { return Avx2(value >> kLimbBits); }

  Avx2 pin() const {
    Register pinned = value;
    asm volatile("" : "+x"(pinned));
    return Avx2(pinned);
  }

  Register value;
};

void look_up(std::size_t length, Row* out, const Row* table, std::size_t entries, const Row& indexes) {
  constexpr std::size_t kRowsAtOnce = length_for(512) / 2;
  const std::size_t rows = length / 2;
  for (std::size_t first = 0; first < rows; first += kRowsAtOnce) {
    Avx2::Register found[kRowsAtOnce] = {};
    Avx2::Register distance = Avx2::load(indexes).value;
    for (std::size_t entry = 0; entry < entries; ++entry, distance -= 1) {
      const Avx2::Register mask = Avx2(Avx2::Register(distance == 0)).pin().value;
#pragma GCC unroll 9
      for (std::size_t i = 0; i < kRowsAtOnce; ++i)
        found[i] |= mask & Avx2::load(table[entry * rows + first + i]).value;
    }
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kRowsAtOnce; ++i) {
      Avx2(found[i]).pin().limb().store(out[2 * (first + i)]);
      Avx2(found[i] >> 32).pin().store(out[2 * (first + i) + 1]);
    }
  }
}

}  // namespace
}  // namespace convoy::rsa

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

const convoy::rsa::Multiplier* convoy::rsa::avx2_multiplier() {
  static constexpr Multiplier kAvx2 = {Columns<Avx2>::multiply, Columns<Avx2>::square, Columns<Avx2>::reduce, look_up};
  return __builtin_cpu_supports("avx2") ? &kAvx2 : nullptr;
}

#else

const convoy::rsa::Multiplier* convoy::rsa::avx2_multiplier() { return nullptr; }

#endif
