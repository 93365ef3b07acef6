// The Montgomery multiplier: its bounds proved, its answers against BIGNUM, and each of its carries shown to matter.
#include <gtest/gtest.h>

#include "core/rsa/cpu/limbs.h"
#include "core/rsa/cpu/montgomery.h"
#include "core/rsa/cpu/ring.h"
#include "test/gpu/rsa/rig.h"

namespace convoy::test {
namespace {

using namespace rsa;
using number::DoubleWord;

enum class Operation { kMultiply, kSquare, kReduce };
constexpr Operation kOperations[] = {Operation::kMultiply, Operation::kSquare, Operation::kReduce};

// For kReduce, `a` is twice the length.
template <class Functions, class Stored>
void apply(const Functions& functions, Operation operation, const BasicModuli<Stored>& moduli, Stored* out,
           const Stored* a, const Stored* b) {
  if (operation == Operation::kMultiply) functions.multiply(moduli, out, a, b);
  if (operation == Operation::kSquare) functions.square(moduli, out, a);
  if (operation == Operation::kReduce) functions.reduce(moduli, out, a);
}

template <class Lanes>
struct Functions {
  static constexpr auto multiply = Columns<Lanes>::multiply;
  static constexpr auto square = Columns<Lanes>::square;
  static constexpr auto reduce = Columns<Lanes>::reduce;
};

// The most that a lane can hold. No branch of the code depends on a value, so one run over these covers every input.
struct Bound {
  using Stored = Bound;

  static Bound load(const Bound& stored) { return stored; }
  void store(Bound& stored) const { stored = *this; }
  Bound pin() const { return *this; }

  Bound operator+(Bound other) const {
    has_overflowed |= (most + other.most) >> 64 != 0;
    return {most + other.most};
  }
  Bound operator*(Bound other) const {
    has_overflowed |= (most | other.most) >> 32 != 0;
    return {most * other.most};
  }
  Bound limb() const { return {std::min<DoubleWord>(most, kLimbMask)}; }
  Bound carry() const {
    can_carry.push_back(most > kLimbMask);
    return {most >> kLimbBits};
  }

  DoubleWord most;

  static inline bool has_overflowed;
  static inline std::vector<bool> can_carry;  // For each carry that has been taken.
};

// Returns whether no lane overflows, and the next call's conditions hold.
bool keeps_its_bounds(Operation operation, std::size_t length, DoubleWord most_limb = kLimbMask) {
  Bound::has_overflowed = false;
  Bound::can_carry.clear();
  const std::vector<Bound> any(2 * length, {most_limb});
  std::vector<Bound> columns(2 * length), out(length);
  const BasicModuli<Bound> moduli{length, any.data(), any.data(), any.data(), columns.data()};
  apply(Functions<Bound>(), operation, moduli, out.data(), any.data(), any.data());
  return !Bound::has_overflowed && std::ranges::all_of(out, [](Bound limb) { return limb.most <= kLimbMask; }) &&
         std::ranges::all_of(columns, [](Bound column) { return column.most == 0; });
}

TEST(RsaMultiplier, NoLaneCanOverflowAtAnyLength) {
  for (std::size_t bits = 512; bits <= rsa::kRsaClassBits.back(); bits += 512) {
    for (const Operation operation : kOperations) EXPECT_TRUE(keeps_its_bounds(operation, length_for(bits))) << bits;
  }
  EXPECT_FALSE(keeps_its_bounds(Operation::kSquare, length_for(1024), 2 * kLimbMask));
}

// One lane, which loses one of its carries.
struct Mutant {
  using Stored = Row;

  static Mutant load(const Row& row) { return {row.lanes[0]}; }
  void store(Row& row) const { row.lanes[0] = value; }
  Mutant pin() const { return *this; }

  Mutant operator+(Mutant other) const { return {value + other.value}; }
  Mutant operator*(Mutant other) const { return {(value & 0xFFFFFFFF) * (other.value & 0xFFFFFFFF)}; }
  Mutant limb() const { return {value & kLimbMask}; }
  Mutant carry() const { return {carries_to_keep-- == 0 ? 0 : value >> kLimbBits}; }

  std::uint64_t value;

  static inline std::ptrdiff_t carries_to_keep;
};

// One call's operands, the same in every lane, under a modulus as long as the multiplier allows.
class Case {
 public:
  // The operands are numbered: 0 is random, 1 is the largest, and the others are made of extreme limbs.
  Case(Random& random, Operation operation, std::size_t length, int number) : operation_(operation), length_(length) {
    const int bits = static_cast<int>(kLimbBits * length - kSpareBits);
    const auto draw = [&](int most_bits) {
      const std::size_t size = most_bits / 8 + 1;
      const Data data = number == 0   ? random_data(random, size)
                        : number == 1 ? Data(size, 0xFF)
                                      : extreme_data(random, size);
      Owned<BIGNUM> value(BN_bin2bn(data.data(), static_cast<int>(size), nullptr));
      BN_mask_bits(value.get(), most_bits);
      return value;
    };
    n_ = draw(bits);
    for (const int bit : {0, bits - 1}) BN_set_bit(n_.get(), bit);
    const auto a = draw(operation == Operation::kReduce ? 2 * bits + 4 : bits + 2), b = draw(bits + 2);
    product_.reset(BN_dup(a.get()));
    if (operation != Operation::kReduce) {
      BN_mul(product_.get(), a.get(), (operation == Operation::kSquare ? a : b).get(), context_.get());
    }

    const Owned<BIGNUM> block(BN_new());
    BN_set_bit(block.get(), kLimbBits * kBlockLimbs);
    const Owned<BIGNUM> folder(BN_mod_inverse(nullptr, block.get(), n_.get(), context_.get()));
    const Owned<BIGNUM> inverse(BN_mod_inverse(nullptr, n_.get(), block.get(), context_.get()));
    BN_sub(inverse.get(), block.get(), inverse.get());
    rows_ = {rows_of(n_), rows_of(folder), rows_of(inverse), rows_of(a), rows_of(b)};
  }

  // Whether the lane's result is T / R mod n, and below T / R + 2n.
  template <class Functions>
  bool is_answered_by(const Functions& functions, std::size_t lane) const {
    std::vector<Row> columns(2 * length_), out(length_);
    const Moduli moduli{length_, rows_[0].data(), rows_[1].data(), rows_[2].data(), columns.data()};
    apply(functions, operation_, moduli, out.data(), rows_[3].data(), rows_[4].data());

    std::vector<number::Word> words(length_);
    get(words, out, lane);
    const Bytes bytes = bytes_of(std::span(words));
    const Owned<BIGNUM> multiple(BN_lebin2bn(bytes.data(), static_cast<int>(bytes.size()), nullptr)), rest(BN_new());
    const int r_bits = static_cast<int>(kLimbBits * length_);
    BN_lshift(multiple.get(), multiple.get(), r_bits);
    BN_sub(multiple.get(), multiple.get(), product_.get());
    BN_div(multiple.get(), rest.get(), multiple.get(), n_.get(), context_.get());
    return BN_is_zero(rest.get()) && BN_num_bits(multiple.get()) <= r_bits + 1;
  }

 private:
  std::vector<Row> rows_of(const Owned<BIGNUM>& value) const {
    Data bytes(8 * length_);
    BN_bn2lebinpad(value.get(), bytes.data(), static_cast<int>(bytes.size()));
    std::vector<Row> rows(2 * length_);
    for (std::size_t lane = 0; lane < kLanes; ++lane) put(rows, lane, bytes);
    return rows;
  }

  const Operation operation_;
  const std::size_t length_;
  const Owned<BN_CTX> context_{BN_CTX_new()};
  Owned<BIGNUM> n_, product_;
  std::array<std::vector<Row>, 5> rows_;
};

TEST(RsaMultiplier, Avx2IsRightOnExtremeOperands) {
  Random random;
  for (const std::size_t bits : {512, 1024, 1536, 2048, 3072, 4096, 6144, 8192}) {
    for (const Operation operation : kOperations) {
      for (int number = 0; number < 60; ++number) {
        const Case each(random, operation, length_for(bits), number);
        ASSERT_TRUE(each.is_answered_by(*avx2_multiplier(), number % kLanes)) << bits << " bits, case " << number;
      }
    }
  }
}

TEST(RsaMultiplier, EveryDroppedCarryIsNoticed) {
  Random random;
  for (const std::size_t bits : {512, 1024, 2048}) {
    for (const Operation operation : kOperations) {
      const Case cases[] = {{random, operation, length_for(bits), 0}, {random, operation, length_for(bits), 1}};
      const auto survives = [&](std::ptrdiff_t dropped) {
        return std::ranges::all_of(cases, [&](const Case& each) {
          Mutant::carries_to_keep = dropped;
          return each.is_answered_by(Functions<Mutant>(), 0);
        });
      };
      ASSERT_TRUE(survives(-1));
      ASSERT_TRUE(keeps_its_bounds(operation, length_for(bits)));
      ASSERT_GT(Bound::can_carry.size(), 2 * length_for(bits));
      for (std::size_t carry = 0; carry < Bound::can_carry.size(); ++carry) {
        EXPECT_FALSE(Bound::can_carry[carry] && survives(carry)) << bits << " bits, carry " << carry;
      }
    }
  }
}

// Results of 2n or more are too rare to come up by chance.
TEST(RsaRing, ReadsTheLeastResidueOfAnyValueBelowThreeTimesTheModulus) {
  const Key key(Data(128, 0xFF), 3);
  Ring ring(*avx2_multiplier(), 1024);
  ring.set_modulus(0, public_constants(*key.offloaded()));
  Residues rows = ring.make_residues();
  const auto n = number::resized<17>(key.offloaded()->modulus().n);
  number::Number<17> largest = n, least;
  largest[0] -= 1;
  for (const number::Number<17>& residue : {number::Number<17>{}, largest}) {
    number::Number<17> value = residue;
    for (int multiple = 0; multiple < 3; ++multiple, number::add(value, value, n)) {
      put(rows, 0, bytes_of(number::Words(value)));
      ring.read(least, rows, 0);
      EXPECT_EQ(least, residue) << multiple;
    }
  }
}

}  // namespace
}  // namespace convoy::test
