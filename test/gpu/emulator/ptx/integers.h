// Integer operations as PTX defines them, for one lane. Each is defined for all input.
#pragma once

#include <algorithm>
#include <bit>

#include "test/gpu/emulator/ptx/lanewise.h"

namespace convoy::emulator {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;

template <class T>
inline constexpr u32 kBits = 8 * sizeof(T);

template <class T, class Signed, class Unsigned>
using SignedLike = std::conditional_t<std::is_signed_v<T>, Signed, Unsigned>;

template <class T>
using Wide = std::conditional_t<sizeof(T) == 8, SignedLike<T, __int128_t, __uint128_t>,
                                std::conditional_t<sizeof(T) == 4, SignedLike<T, s64, u64>, SignedLike<T, s32, u32>>>;

template <class T>
std::make_unsigned_t<T> high_product(T a, T b) {
  return static_cast<std::make_unsigned_t<T>>(Wide<T>{a} * b >> kBits<T>);
}

template <class T>
Carried<T> add(T a, T b, Carry carry = {}) {
  const T sum = a + b + carry.bit;
  return {sum, static_cast<u32>(((a & b) | ((a | b) & ~sum)) >> (kBits<T> - 1))};
}

template <class T>
Carried<T> subtract(T a, T b, Carry borrow = {}) {
  const T difference = a - b - borrow.bit;
  return {difference, static_cast<u32>(((~a & b) | (~(a ^ b) & difference)) >> (kBits<T> - 1))};
}

template <class T>
T shift_left(T a, u32 count) {
  return count < kBits<T> ? static_cast<T>(a << count) : T{0};
}

template <class T>
T shift_right(T a, u32 count) {
  if constexpr (std::is_signed_v<T>) return static_cast<T>(a >> std::min(count, kBits<T> - 1));
  return count < kBits<T> ? static_cast<T>(a >> count) : T{0};
}

inline Halves operator&(Halves a, Halves b) { return {a.low & b.low, a.high & b.high}; }
inline Halves operator|(Halves a, Halves b) { return {a.low | b.low, a.high | b.high}; }
inline Halves operator^(Halves a, Halves b) { return {a.low ^ b.low, a.high ^ b.high}; }
inline Halves operator~(Halves a) { return {~a.low, ~a.high}; }
inline Halves operator+(Halves a, Halves b) { return {a.low + b.low, a.high + b.high + add(a.low, b.low).carry}; }
inline Halves operator-(Halves a, Halves b) { return {a.low - b.low, a.high - b.high - subtract(a.low, b.low).carry}; }
inline Halves operator-(Halves a) { return Halves{} - a; }

inline Halves operator*(Halves a, Halves b) {
  return {a.low * b.low, high_product(a.low, b.low) + a.low * b.high + a.high * b.low};
}

// A count that wraps below zero is huge, and so shifts everything out.
inline Halves shift_left(Halves a, u32 count) {
  return {shift_left(a.low, count),
          shift_left(a.high, count) | shift_right(a.low, 32 - count) | shift_left(a.low, count - 32)};
}

inline Halves shift_right(Halves a, u32 count) {
  return {shift_right(a.low, count) | shift_left(a.high, 32 - count) | shift_right(a.high, count - 32),
          shift_right(a.high, count)};
}

template <class T>
T low_bits(u32 count) {
  return ~shift_left(~T{}, count);
}

// PTX leaves division by zero to the machine.
template <class T>
T divide(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  return static_cast<T>(std::is_signed_v<T> && b == static_cast<T>(-1) ? 0 - static_cast<u64>(a) : a / b);
}

template <class T>
T extract_field(T a, u32 start, u32 length) {
  using Unsigned = std::make_unsigned_t<T>;
  const auto field = low_bits<Unsigned>(length & 255);
  const Unsigned shifted = shift_right(a, start & 255);
  const bool is_negative = std::is_signed_v<T> && (shifted & (field ^ field >> 1)) != 0;
  return static_cast<T>(is_negative ? shifted | ~field : shifted & field);
}

template <class T>
T insert_field(T field, T base, u32 start, u32 length) {
  const T mask = shift_left(low_bits<T>(length & 255), start & 255);
  return (base & ~mask) | (shift_left(field, start & 255) & mask);
}

// The highest bit that differs from the sign, or all ones.
template <class T>
u32 find_bit(T a) {
  const auto magnitude = static_cast<std::make_unsigned_t<T>>(std::is_signed_v<T> && a >> (kBits<T> - 1) ? ~a : a);
  return kBits<T> - 1 - std::countl_zero(magnitude);
}

template <class T>
T reverse_bits(T a) {
  T reversed = 0;
  for (u32 bit = 0; bit < kBits<T>; ++bit) reversed = reversed << 1 | (a >> bit & 1);
  return reversed;
}

inline u32 permute_bytes(u32 a, u32 b, u32 selectors) {
  u32 result = 0;
#pragma GCC unroll 4
  for (u32 i = 0; i < 4; ++i) {
    const u32 selector = selectors >> 4 * i;
    const u32 byte = ((selector & 4) != 0 ? b : a) >> 8 * (selector & 3) & 255;
    result |= ((selector & 8) != 0 ? -(byte >> 7) & 255 : byte) << 8 * i;
  }
  return result;
}

inline u32 look_up_logic(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
#pragma GCC unroll 8
  for (u32 row = 0; row < 8; ++row) {
    result |= -(table >> row & 1) & ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  }
  return result;
}

inline u32 funnel_left(u32 low, u32 high, u32 count) { return shift_left(high, count) | shift_right(low, 32 - count); }
inline u32 funnel_right(u32 low, u32 high, u32 count) { return shift_right(low, count) | shift_left(high, 32 - count); }

}  // namespace convoy::emulator
