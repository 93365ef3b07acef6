// Every instruction that computes one lane's result from that lane's operands. To add one, add a `define` line: the
// lambda's types give the operands' widths. It also runs on lanes that hold garbage, so it must be defined for all
// input.
#include <algorithm>
#include <bit>
#include <deque>
#include <string>
#include <unordered_map>

#include "test/emulator/ptx/lanewise.h"

namespace convoy::emulator {
namespace {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;

template <class T>
constexpr u32 kBits = 8 * sizeof(T);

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

template <class T>
T low_bits(u32 count) {
  return ~shift_left(~T{0}, count);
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

u32 permute_bytes(u32 a, u32 b, u32 selectors) {
  u32 result = 0;
#pragma GCC unroll 4
  for (u32 i = 0; i < 4; ++i) {
    const u32 selector = selectors >> 4 * i;
    const u32 byte = ((selector & 4) != 0 ? b : a) >> 8 * (selector & 3) & 255;
    result |= ((selector & 8) != 0 ? -(byte >> 7) & 255 : byte) << 8 * i;
  }
  return result;
}

u32 look_up_logic(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
#pragma GCC unroll 8
  for (u32 row = 0; row < 8; ++row) {
    result |= -(table >> row & 1) & ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  }
  return result;
}

u32 funnel_left(u32 low, u32 high, u32 count) { return shift_left(high, count) | shift_right(low, 32 - count); }
u32 funnel_right(u32 low, u32 high, u32 count) { return shift_right(low, count) | shift_left(high, 32 - count); }

// Splits a into parts of type A, and multiplies each by the next byte of b.
template <class A, class Byte>
u32 dot_product(u32 a, u32 b) {
  u32 sum = 0;
  for (u32 i = 0; i < 4 / sizeof(A); ++i) sum += static_cast<A>(a >> kBits<A> * i) * static_cast<Byte>(b >> 8 * i);
  return sum;
}

class Table {
 public:
  Table() {
    define_modular<u32>(".b16 .u16 .s16 .b32 .u32 .s32");  // Whatever reads a 16-bit value ignores the bits above.
    define_modular<u64>(".b64 .u64 .s64");
    define_ordered<u16>(".u16 .b16");
    define_ordered<s16>(".s16");
    define_ordered<u32>(".u32 .b32");
    define_ordered<s32>(".s32");
    define_ordered<u64>(".u64 .b64");
    define_ordered<s64>(".s64");
    define_carrying<u32>(".u32 .s32", ".u32");
    define_carrying<u64>(".u64 .s64", ".u64");
    define_bitwise<u32>(".b32", ".u32", ".s32");
    define_bitwise<u64>(".b64", ".u64", ".s64");
    define_conversions<u8>(".u8");
    define_conversions<s8>(".s8");
    define_conversions<u16>(".u16");
    define_conversions<s16>(".s16");
    define_conversions<u32>(".u32");
    define_conversions<s32>(".s32");
    define_dot_products<u8, u8>(".u32", ".u32");
    define_dot_products<u8, s8>(".u32", ".s32");
    define_dot_products<s8, u8>(".s32", ".u32");
    define_dot_products<s8, s8>(".s32", ".s32");
    define_others();
  }

  std::unordered_map<std::string_view, Arithmetic> opcodes;

 private:
  using Names = std::string_view;  // With spaces between them.

  [[gnu::noinline]] void define(Names stems, Names types, const Arithmetic& arithmetic) {
    for (Reader stem{stems}; !stem.peek().empty(); stem.take()) {
      for (Reader type{types}; !type.peek().empty(); type.take()) {
        opcodes.emplace(names_.emplace_back(stem.peek()).append(type.peek()), arithmetic);
      }
    }
  }

  template <class Function>
  void define(Names stems, Names types, Function /*function*/) {
    static constexpr Arithmetic kArithmetic = lanewise::describe(&Function::operator());
    define(stems, types, kArithmetic);
  }

  // Those for which the sign makes no difference.
  template <class T>
  void define_modular(Names types) {
    define("mov", types, [](T a) { return a; });
    define("selp", types, [](T a, T b, u32 condition) { return condition != 0 ? a : b; });
    define("add", types, [](T a, T b) { return a + b; });
    define("sub", types, [](T a, T b) { return a - b; });
    define("neg", types, [](T a) { return -a; });
    define("mul.lo", types, [](T a, T b) { return a * b; });
    define("mad.lo", types, [](T a, T b, T c) { return a * b + c; });
    define("and", types, [](T a, T b) { return a & b; });
    define("or", types, [](T a, T b) { return a | b; });
    define("xor", types, [](T a, T b) { return a ^ b; });
    define("not", types, [](T a) { return ~a; });
    define("shl", types, [](T a, u32 count) { return shift_left(a, count); });
  }

  template <class T>
  void define_ordered(Names types) {
    using Unsigned = std::make_unsigned_t<T>;
    define("setp.eq", types, [](T a, T b) { return a == b; });
    define("setp.ne", types, [](T a, T b) { return a != b; });
    define("setp.lt setp.lo", types, [](T a, T b) { return a < b; });
    define("setp.le setp.ls", types, [](T a, T b) { return a <= b; });
    define("setp.gt setp.hi", types, [](T a, T b) { return a > b; });
    define("setp.ge setp.hs", types, [](T a, T b) { return a >= b; });
    define("min", types, [](T a, T b) { return a < b ? a : b; });
    define("max", types, [](T a, T b) { return a < b ? b : a; });
    define("shr", types, [](T a, u32 count) { return shift_right(a, count); });
    define("div", types, [](T a, T b) { return divide(a, b); });
    define("rem", types, [](T a, T b) { return static_cast<T>(a - static_cast<u64>(divide(a, b)) * b); });
    define("mul.hi", types, [](T a, T b) { return high_product(a, b); });
    define("mad.hi", types, [](T a, T b, Unsigned c) { return static_cast<T>(high_product(a, b) + c); });
    if constexpr (sizeof(T) < 8) {
      define("mul.wide", types, [](T a, T b) { return Wide<T>{a} * b; });
      define("mad.wide", types, [](T a, T b, Wide<Unsigned> c) { return Wide<T>{a} * b + c; });
    }
    if constexpr (std::is_signed_v<T>) {
      define("abs", types, [](T a) { return static_cast<T>(a < 0 ? 0 - static_cast<Unsigned>(a) : a); });
    }
  }

  template <class T>
  void define_carrying(Names types, Names unsigned_type) {
    define("add.cc", types, [](T a, T b) { return add(a, b); });
    define("addc", types, [](T a, T b, Carry carry) { return add(a, b, carry).value; });
    define("addc.cc", types, [](T a, T b, Carry carry) { return add(a, b, carry); });
    define("sub.cc", types, [](T a, T b) { return subtract(a, b); });
    define("subc", types, [](T a, T b, Carry borrow) { return subtract(a, b, borrow).value; });
    define("subc.cc", types, [](T a, T b, Carry borrow) { return subtract(a, b, borrow); });
    define("mad.lo.cc", types, [](T a, T b, T c) { return add(a * b, c); });
    define("madc.lo", types, [](T a, T b, T c, Carry carry) { return add(a * b, c, carry).value; });
    define("madc.lo.cc", types, [](T a, T b, T c, Carry carry) { return add(a * b, c, carry); });
    define("mad.hi.cc", unsigned_type, [](T a, T b, T c) { return add(high_product(a, b), c); });
    define("madc.hi", unsigned_type, [](T a, T b, T c, Carry in) { return add(high_product(a, b), c, in).value; });
    define("madc.hi.cc", unsigned_type, [](T a, T b, T c, Carry in) { return add(high_product(a, b), c, in); });
  }

  template <class T>
  void define_bitwise(Names bits_type, Names unsigned_type, Names signed_type) {
    using Signed = std::make_signed_t<T>;
    define("popc", bits_type, [](T a) { return std::popcount(a); });
    define("clz", bits_type, [](T a) { return std::countl_zero(a); });
    define("brev", bits_type, [](T a) { return reverse_bits(a); });
    define("bfind", unsigned_type, [](T a) { return find_bit(a); });
    define("bfind", signed_type, [](Signed a) { return find_bit(a); });
    define("bfind.shiftamt", unsigned_type, [](T a) { return a == 0 ? -1 : std::countl_zero(a); });
    define("bfe", unsigned_type, [](T a, u32 start, u32 length) { return extract_field(a, start, length); });
    define("bfe", signed_type, [](Signed a, u32 start, u32 length) { return extract_field(a, start, length); });
    define("bfi", bits_type, [](T a, T b, u32 start, u32 length) { return insert_field(a, b, start, length); });
  }

  // A conversion cuts to the narrower of its two types, and extends by that one's sign.
  template <class T>
  void define_conversions(Names type) {
    const std::string to = "cvt" + std::string(type);
    define("cvt.u64 cvt.s64", type, [](T a) { return static_cast<s64>(a); });
    define(to, ".u64 .s64 .u32 .s32", [](u32 a) { return static_cast<T>(a); });
    if constexpr (sizeof(T) < 4) {
      define("cvt.u32 cvt.s32", type, [](T a) { return a; });
      define(to, ".u16 .s16", [](T a) { return a; });
    }
    if constexpr (sizeof(T) == 1) {
      define(to, ".u8 .s8", [](T a) { return a; });
      define("cvt.s16", type, [](T a) { return a; });
      define("cvt.u16", type, [](T a) { return static_cast<u16>(a); });
    }
  }

  template <class A, class B>
  void define_dot_products(const std::string& first, Names second) {
    using Half = SignedLike<A, s16, u16>;
    define("dp4a" + first, second, [](u32 a, u32 b, u32 c) { return dot_product<A, B>(a, b) + c; });
    define("dp2a.lo" + first, second, [](u32 a, u32 b, u32 c) { return dot_product<Half, B>(a, b) + c; });
    define("dp2a.hi" + first, second, [](u32 a, u32 b, u32 c) { return dot_product<Half, B>(a, b >> 16) + c; });
  }

  void define_others() {
    define("mov", ".pred", [](u32 a) { return a != 0; });
    define("not", ".pred", [](u32 a) { return a == 0; });
    define("and", ".pred", [](u32 a, u32 b) { return std::min(a, b) != 0; });
    define("or", ".pred", [](u32 a, u32 b) { return (a | b) != 0; });
    define("xor", ".pred", [](u32 a, u32 b) { return (a != 0) != (b != 0); });
    define("prmt", ".b32", [](u32 a, u32 b, u32 selectors) { return permute_bytes(a, b, selectors); });
    define("lop3", ".b32", [](u32 a, u32 b, u32 c, u32 table) { return look_up_logic(a, b, c, table); });
    define("shf.l.wrap", ".b32", [](u32 a, u32 b, u32 count) { return funnel_left(a, b, count & 31); });
    define("shf.r.wrap", ".b32", [](u32 a, u32 b, u32 count) { return funnel_right(a, b, count & 31); });
    define("shf.l.clamp", ".b32", [](u32 a, u32 b, u32 count) { return funnel_left(a, b, std::min(count, 32U)); });
    define("shf.r.clamp", ".b32", [](u32 a, u32 b, u32 count) { return funnel_right(a, b, std::min(count, 32U)); });
    define("cvta.global cvta.to.global cvta.const cvta.to.const", ".u64", [](u64 a) { return a; });
    define("cvta.shared", ".u64", [](u64 a) { return a + (u64{kSharedWindow} << 32); });
    define("cvta.to.shared", ".u64", [](u64 a) { return a - (u64{kSharedWindow} << 32); });
    define("cvta.local", ".u64", [](u64 a) { return a + (u64{kLocalWindow} << 32); });
    define("cvta.to.local", ".u64", [](u64 a) { return a - (u64{kLocalWindow} << 32); });
  }

  std::deque<std::string> names_;
};

}  // namespace

const Arithmetic* find_arithmetic(std::string_view opcode) {
  static const Table& table = *new Table;  // Never destroyed: a thread may still be in the driver at exit.
  const auto found = table.opcodes.find(opcode);
  return found == table.opcodes.end() ? nullptr : &found->second;
}

}  // namespace convoy::emulator
