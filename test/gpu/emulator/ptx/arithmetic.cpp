// Every instruction that computes one lane's result from that lane's operands. To add one, add a `define` line: the
// lambda's types give the operands' widths. It also runs on lanes that hold garbage, so it must be defined for all
// input.
#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <deque>
#include <string>
#include <unordered_map>

#include "test/gpu/emulator/ptx/integers.h"

namespace convoy::emulator {
namespace {

template <class T>
using Shiftable = std::conditional_t<std::is_same_v<T, u64>, Halves, T>;

// The host rounds toward zero for this one step. Its operands are in memory, so it cannot move past either call.
template <class Function>
const Step* run_toward_zero(const Step* step, Plane* file) {
  using Handler = lanewise::Handler<Function, double, double, double, double>;
  const int usual = std::fegetround();
  std::fesetround(FE_TOWARDZERO);
  Handler::apply(*step, file, std::make_index_sequence<3>(), std::make_index_sequence<Handler::kStart.back()>());
  std::fesetround(usual);
  return step[1].run(step + 1, file);
}

class Table {
 public:
  Table() {
    define_modular<u32>(".b16 .u16 .s16 .b32 .u32 .s32");  // Whatever reads a 16-bit value ignores the bits above.
    define_modular<Halves>(".b64 .u64 .s64");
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
    define_doubles();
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
    define("shr", types, [](Shiftable<T> a, u32 count) { return shift_right(a, count); });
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
    define("bfi", bits_type,
           [](Shiftable<T> a, Shiftable<T> b, u32 at, u32 length) { return insert_field(a, b, at, length); });
  }

  // A conversion cuts to the narrower of its two types, and extends by that one's sign.
  template <class T>
  void define_conversions(Names type) {
    const std::string to = "cvt" + std::string(type);
    define("cvt.u64 cvt.s64", type, [](T a) { return Halves{static_cast<u32>(a), std::cmp_less(a, 0) ? ~0U : 0}; });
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

  // These follow IEEE 754, as the card does, but for the bits of a NaN.
  void define_doubles() {
    define("mov", ".f64", [](Halves a) { return a; });
    define("selp", ".f64", [](Halves a, Halves b, u32 condition) { return condition != 0 ? a : b; });
    define("add.rn", ".f64", [](double a, double b) { return a + b; });
    define("sub.rn", ".f64", [](double a, double b) { return a - b; });
    const auto multiply_add = [](double a, double b, double c) { return std::fma(a, b, c); };
    define("fma.rn", ".f64", multiply_add);
    Arithmetic toward_zero = opcodes.at("fma.rn.f64");
    toward_zero.run = run_toward_zero<decltype(multiply_add)>;
    opcodes.emplace("fma.rz.f64", toward_zero);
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
