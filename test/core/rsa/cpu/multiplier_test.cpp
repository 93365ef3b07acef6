// The multipliers: their bounds proved, their answers against BIGNUM, and each of their carries shown to matter.
#include <gtest/gtest.h>

#include <deque>
#include <set>

#include "core/rsa/cpu/code.h"
#include "core/rsa/cpu/ring.h"
#include "test/core/rsa/cpu/stand_in.h"
#include "test/gpu/rsa/rig.h"

namespace convoy::test {
namespace {

using namespace rsa;

// Every multiplier that the product would ask of this set, by another maker.
std::vector<Multiplier> all_in_use(InstructionSet set, MakeMultiplier& make) {
  static std::set<std::pair<std::size_t, std::size_t>> asked;
  asked.clear();
  const Code asker(
      set, *+[](std::size_t bits, std::size_t numbers) {
        asked.emplace(bits, numbers);
        return Multiplier{};
      });
  std::vector<Multiplier> all;
  all.reserve(asked.size());
  for (const auto& [bits, numbers] : asked) all.push_back(make(bits, numbers));
  return all;
}

std::string name_of(const Multiplier& multiplier) {
  return std::to_string(multiplier.layout.numbers()) + " numbers of " + std::to_string(multiplier.bits) + " bits in " +
         std::to_string(multiplier.layout.lanes) + " lanes";
}

// Only AVX2's results may have limbs above B - 1.
Word most_limb(const Layout& layout) { return (Word{1} << layout.limb_bits) + (layout.lanes == 4 ? 64 : -1); }

// Over bounds: whether no lane overflows, and the next call's conditions hold.
bool keeps_its_bounds(const Multiplier& multiplier, bool is_square, Word limb) {
  const Layout& layout = multiplier.layout;
  const std::vector<Word> given((multiplier.folders + 2) * layout.words(), (Word{1} << layout.limb_bits) - 1);
  std::vector<Word> constants(multiplier.constant_rows * layout.lanes), value(layout.words(), limb);
  std::vector<Word> columns(multiplier.column_rows * layout.lanes);
  multiplier.prepare(layout, constants.data(), given.data());
  const Moduli moduli = {layout, constants.data(), columns.data()};
  const auto run = [&] {
    bounds_seen = {};
    std::ranges::fill(value, limb);
    is_square ? multiplier.square(moduli, value.data(), 1, nullptr)
              : multiplier.multiply(moduli, value.data(), value.data(), value.data());
    return columns;
  };
  const std::vector<Word> left_by_first = run();
  return run() == left_by_first && !bounds_seen.has_overflowed && std::ranges::max(value) <= most_limb(layout);
}

TEST(RsaMultiplier, NoLaneCanOverflowInAnyThatIsUsed) {
  for (const auto& [set, make] :
       {std::pair(InstructionSet::kAvx2, &avx2_bounds), std::pair(InstructionSet::kIfma, &ifma_bounds)}) {
    for (const Multiplier& multiplier : all_in_use(set, *make)) {
      for (const bool is_square : {false, true}) {
        EXPECT_TRUE(keeps_its_bounds(multiplier, is_square, most_limb(multiplier.layout))) << name_of(multiplier);
      }
      EXPECT_GE(multiplier.layout.r_bits(), multiplier.bits + 8);
    }
  }
  EXPECT_FALSE(keeps_its_bounds(avx2_bounds(3072, 1), true, Word{3} << 28));
}

// One multiplication, with other operands and another modulus for each number.
class Case {
 public:
  enum Kind {
    kRandom,
    kLargest,  // The operands are 16n - 1, and n has every bit.
    kRipple,   // The result often has only a few bits set, which carries reach through runs of ones.
    kExtreme,  // All are made of limbs that provoke carries.
  };

  Case(Random& random, const Multiplier& multiplier, bool is_square, Kind kind)
      : multiplier_(multiplier), ring_(multiplier, 3), is_square_(is_square) {
    std::vector<Data> moduli;
    for (std::size_t number = 0; number < ring_.numbers(); ++number) {
      Owned<BIGNUM> n = draw(random, kind, multiplier.bits);
      for (const int bit : {0, static_cast<int>(multiplier.bits) - 1}) BN_set_bit(n.get(), bit);
      const Owned<BIGNUM> a = operand(random, kind, n.get()), b = operand(random, kind, n.get());
      ring_.set(a_, number, little_endian(a.get()));
      ring_.set(b_, number, little_endian(b.get()));
      Owned<BIGNUM> product(BN_new());
      BN_mul(product.get(), a.get(), (is_square ? a : b).get(), context_.get());
      moduli.push_back(little_endian(n.get()));
      numbers_.emplace_back(std::move(n), std::move(product));
    }
    PerNumber<Bytes> views;
    for (std::size_t i = 0; i < moduli.size(); ++i) views[i] = Bytes(moduli[i]).first(multiplier.bits / 8);
    ring_.set_moduli(views, views);  // R^2 is not needed.
  }

  // Whether each result is T / R mod n, and below T / R + excess * n.
  bool is_answered() {
    PerNumber<Word> two;
    two.fill(2);
    is_square_ ? ring_.raise_var(out_, a_, two) : ring_.multiply(out_, a_, b_);
    const Layout& layout = ring_.layout();
    for (std::size_t number = 0; const auto& [n, product] : numbers_) {
      std::vector<Word> words(layout.plain_words());
      layout.get(words.data(), out_.data(), number++);
      const Bytes bytes = bytes_of(std::span(words));
      const Owned<BIGNUM> multiple(BN_lebin2bn(bytes.data(), static_cast<int>(bytes.size()), nullptr)), rest(BN_new());
      BN_lshift(multiple.get(), multiple.get(), static_cast<int>(layout.r_bits()));
      BN_sub(multiple.get(), multiple.get(), product.get());
      BN_div(multiple.get(), rest.get(), multiple.get(), n.get(), context_.get());
      BN_rshift(multiple.get(), multiple.get(), static_cast<int>(layout.r_bits()));
      if (!BN_is_zero(rest.get()) || BN_get_word(multiple.get()) >= multiplier_.excess) return false;
    }
    return true;
  }

 private:
  static Owned<BIGNUM> draw(Random& random, Kind kind, std::size_t bits) {
    const std::size_t size = bits / 8;
    const Data data =
        kind == kLargest ? Data(size, 0xFF) : (kind == kExtreme ? extreme_data : random_data)(random, size);
    return Owned<BIGNUM>(BN_bin2bn(data.data(), static_cast<int>(size), nullptr));
  }

  Owned<BIGNUM> operand(Random& random, Kind kind, const BIGNUM* n) const {
    Owned<BIGNUM> value = draw(random, kind, multiplier_.bits + 8);
    const Owned<BIGNUM> limit(BN_new());
    BN_lshift(limit.get(), n, 4);
    if (kind == kLargest) BN_sub(value.get(), limit.get(), BN_value_one());
    if (kind == kRipple) {
      BN_lshift(value.get(), BN_value_one(), static_cast<int>(multiplier_.bits / 2));
      if (random() % 2 == 0) BN_set_bit(value.get(), static_cast<int>(random() % (multiplier_.bits / 2)));
      BN_lshift(value.get(), value.get(), static_cast<int>(ring_.layout().r_bits() / 2));
    }
    BN_mod(value.get(), value.get(), limit.get(), context_.get());
    return value;
  }

  Data little_endian(const BIGNUM* value) const {
    Data bytes(multiplier_.bits / 8 + 1);
    BN_bn2lebinpad(value, bytes.data(), static_cast<int>(bytes.size()));
    return bytes;
  }

  const Multiplier& multiplier_;
  Ring ring_;
  const Residues a_ = ring_.make_residues(), b_ = ring_.make_residues(), out_ = ring_.make_residues();
  const bool is_square_;
  const Owned<BN_CTX> context_{BN_CTX_new()};
  std::vector<std::pair<Owned<BIGNUM>, Owned<BIGNUM>>> numbers_;  // Each modulus and product.
};

void check_answers(const std::vector<Multiplier>& multipliers, int cases) {
  Random random;
  for (const Multiplier& multiplier : multipliers) {
    for (int number = 0; number < cases; ++number) {
      const auto kind = static_cast<Case::Kind>(std::min<int>(number / 2, Case::kExtreme));
      ASSERT_TRUE(Case(random, multiplier, number % 2 == 0, kind).is_answered())
          << name_of(multiplier) << ", " << number;
    }
  }
}

TEST(RsaMultiplier, IsRightOnExtremeOperands) {
  check_answers(all_in_use(InstructionSet::kAvx2, avx2_multiplier), 100);
  check_answers(all_in_use(InstructionSet::kIfma, ifma_stand_in), 20);
  if (code_for(InstructionSet::kIfma)) check_answers(all_in_use(InstructionSet::kIfma, ifma_multiplier), 100);
  for (const std::size_t bits : kRsaClassBits) check_answers({word_multiplier(bits)}, 100);
}

// Every carry that the bounds allow to be more than 0 is lost in turn. Returns those that no case notices.
std::vector<std::size_t> surviving_mutants(const Multiplier& stand_in, const Multiplier& bounds, bool is_square) {
  constexpr std::size_t kMostCases = 400;
  Random random;
  std::deque<Case> cases;
  const auto notices = [&](std::size_t number, std::ptrdiff_t carry) {
    if (number == cases.size()) {
      carries_to_keep = -1;
      cases.emplace_back(random, stand_in, is_square,
                         static_cast<Case::Kind>(std::min<std::size_t>(number, Case::kRipple)));
      EXPECT_TRUE(cases.back().is_answered());
    }
    carries_to_keep = carry;
    return !cases[number].is_answered();
  };
  EXPECT_TRUE(keeps_its_bounds(bounds, is_square, most_limb(bounds.layout)));
  std::vector<bool> can_carry = bounds_seen.can_carry;
  if (stand_in.layout.width == 1) can_carry.pop_back();  // It may be that of the top limb, which no result reaches.
  EXPECT_GT(can_carry.size(), stand_in.layout.limbs);

  std::vector<std::size_t> survivors;
  for (std::size_t carry = 0; carry < can_carry.size(); ++carry) {
    std::size_t number = 0;
    while (can_carry[carry] && number < kMostCases && !notices(number, static_cast<std::ptrdiff_t>(carry))) ++number;
    if (number == kMostCases) survivors.push_back(carry);
  }
  return survivors;
}

// Longer numbers only repeat the same steps.
TEST(RsaMultiplier, EveryDroppedCarryIsNoticed) {
  for (const auto& [set, make, bound] : {std::tuple(InstructionSet::kAvx2, &avx2_stand_in, &avx2_bounds),
                                         std::tuple(InstructionSet::kIfma, &ifma_stand_in, &ifma_bounds)}) {
    for (const Multiplier& multiplier : all_in_use(set, *make)) {
      if (multiplier.bits > (multiplier.layout.rows > 36 ? 2048 : 4096)) continue;
      for (const bool is_square : {false, true}) {
        EXPECT_EQ(surviving_mutants(multiplier, bound(multiplier.bits, multiplier.layout.numbers()), is_square),
                  std::vector<std::size_t>())
            << name_of(multiplier) << (is_square ? ", square" : ", product");
      }
    }
  }
}

// Each limb makes a carry, passes one on or stops one, in long runs.
TEST(RsaMultiplier, CarriesRippleAcrossLanesButNotAcrossNumbers) {
  constexpr Word kMask = (Word{1} << 52) - 1;
  Random random;
  for (int round = 0; round < 20000; ++round) {
    const std::size_t width = 2 << round % 3;
    alignas(64) Word columns[5][8], expected[5][8], out[5][8];
    Word sum = 0;
    for (std::size_t lane = 0; lane < 8; ++lane) {
      for (std::size_t row = 0; row < 5; ++row) {
        const Word choices[] = {0, kMask - 1, kMask + 1, 2 * kMask + 1, random() >> 2};
        const bool is_top = row == 4 && lane % width == width - 1;
        columns[row][lane] = is_top ? random() >> 16 : random() % 8 < 6 ? kMask : choices[random() % 5];
        sum = (sum >> 52) + columns[row][lane];
        expected[row][lane] = sum & kMask;
      }
    }
    settle_five_rows(out[0], columns[0]);
    for (Word& limb : std::span(out[0], sizeof out / sizeof(Word))) limb &= kMask;
    ASSERT_EQ(std::memcmp(out, expected, sizeof out), 0) << round;
  }
}

// The largest products are too rare to come up by chance.
TEST(RsaRing, ReadsTheLeastResidueOfAnyProduct) {
  const Data modulus(128, 0xFF);
  const auto n = number::resized<17>(modulus);
  for (const Multiplier& multiplier :
       {avx2_multiplier(1024, 1), ifma_stand_in(1024, 1), ifma_stand_in(1024, 8), word_multiplier(1024)}) {
    Ring ring(multiplier, 1);
    PerNumber<Bytes> moduli;
    moduli.fill(modulus);
    ring.set_moduli(moduli, moduli);
    const Residues rows = ring.make_residues();
    number::Number<17> largest = n;
    largest[0] -= 1;
    for (const number::Number<17>& residue : {number::Number<17>{}, largest}) {
      number::Number<17> value = residue;
      for (std::size_t multiple = 0; multiple <= multiplier.excess; ++multiple, number::add(value, value, n)) {
        ring.set(rows, 0, bytes_of(number::Words(value)));
        EXPECT_EQ(number::resized<17>(ring.least(rows, 0)), residue) << name_of(multiplier) << ", " << multiple;
      }
    }
  }
}

}  // namespace
}  // namespace convoy::test
