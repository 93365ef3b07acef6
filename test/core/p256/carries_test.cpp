// Checks each operation of the CPU's fields against BIGNUM, and then checks that check: with any one carry dropped, it
// must fail. The sources are compiled again here, in other namespaces, over words whose carries can be dropped.
#include <gtest/gtest.h>

#include <bit>
#include <cstring>
#include <functional>
#include <set>

#include "core/p256/workload.h"
#include "test/core/p256/number.h"

namespace convoy::dropping_p256 {
using p256::P256Number, p256::P256Request;
}

namespace convoy::test {
namespace {

// Numbers the carries of an operation in the order in which it takes them.
struct {
  bool drops() { return next++ == dropped; }

  int next = 0;
  int dropped = -1;
} carries;

class DroppingDoubleWord {
 public:
  explicit DroppingDoubleWord(std::uint64_t value) : value_(value) {}

  DroppingDoubleWord operator*(std::uint64_t factor) const { return {value_ * factor, value_ * factor, false}; }
  DroppingDoubleWord operator+(std::uint64_t term) const { return {value_ + term, before_sums_, true}; }
  DroppingDoubleWord operator-(std::uint64_t term) const { return {value_ - term, before_sums_, true}; }
  explicit operator std::uint64_t() const { return static_cast<std::uint64_t>(value_); }
  __uint128_t operator>>(int bits) const { return (has_carry_ && carries.drops() ? before_sums_ : value_) >> bits; }

 private:
  DroppingDoubleWord(__uint128_t value, __uint128_t before_sums, bool has_carry)
      : value_(value), before_sums_(before_sums), has_carry_(has_carry) {}

  __uint128_t value_;
  __uint128_t before_sums_ = 0;
  bool has_carry_ = false;
};

}  // namespace
}  // namespace convoy::test

#pragma push_macro("__x86_64__")
#undef __x86_64__
#define __uint128_t test::DroppingDoubleWord
#define number dropping_number
#define p256 dropping_p256
#include "core/p256/cpu/lane_field.h"
#include "core/p256/cpu/word_field.h"
#undef p256
#undef number
#undef __uint128_t
#pragma pop_macro("__x86_64__")

namespace convoy::test {
namespace {

using namespace dropping_p256;

// One lane, as far as the field's arithmetic needs it.
struct DroppingLane {
  static constexpr const char* kName = "one lane";
  static constexpr std::size_t kLanes = 1;
  using Limb = std::int32_t;
  using Wide = std::uint64_t;

  static Limb limb(Limb value) { return value; }
  static Limb add_limbs(Limb a, Limb b) { return a + b; }
  static Limb subtract_limbs(Limb a, Limb b) { return a - b; }
  static Wide multiply(Limb a, Limb b) { return static_cast<Wide>(std::int64_t{a} * b); }
  static Wide wide(Wide value) { return value; }
  static Wide add(Wide a, Wide b) { return a + b; }
  static Wide subtract(Wide a, Wide b) { return a - b; }
  static Wide shift_left(Wide a, int bits) { return a << bits; }
  static Wide shift_right(Wide a, int bits) { return a >> bits; }
  static Wide funnel(Wide low, Wide high, int shift) { return low >> shift | high << (64 - shift); }
  static Wide low_bits(Wide a) { return a & kLimbMask; }
  static Wide carry(Wide a) { return (carries.drops() ? Wide{1} << 63 : a) >> kLimbBits; }
  static Limb low_limb(Wide a) { return static_cast<Limb>(low_bits(a)); }
  static Limb narrow(Wide a, Wide /*bias*/) { return static_cast<Limb>(a); }
  static void load_words(Wide* words, const std::array<const U256*, 1>& values) {
    std::ranges::copy(*values[0], words);
  }
  static Wide pinned(Wide a) { return a; }
  static void forget_loads() {}
};

struct Sample {
  U256 a, b, expected;
};

class P256Carries : public testing::Test {
 protected:
  using Reference = std::function<Number(const Number&, const Number&)>;
  using Operation = std::function<U256(const U256&, const U256&)>;

  // Each word is at an edge, or is the modulus's, or is random.
  Number extreme(const Number& modulus) {
    U256 words = number_of(modulus.bytes());
    for (Word& word : words) {
      const Word choices[] = {0, 1, ~Word{0}, ~Word{1}, Word{1} << 32, ~Word{0} >> 32, word, word, word - 1, random_()};
      word = choices[random_() % std::size(choices)];
    }
    return value_of(words) % modulus;
  }

  static Number value_of(const U256& words) {
    p256::P256Number bytes;
    dropping_number::to_big_endian(bytes, words);
    return Number(bytes);
  }

  // Half have extreme operands. The rest have an extreme result, for which `solve(a, result)` gives b.
  std::vector<Sample> samples(const Number& modulus, const Reference& reference, const Reference& solve,
                              int count = 4000) {
    std::vector<Sample> all;
    for (int i = 0; i < count; ++i) {
      const Number a = extreme(modulus);
      const Number b = i % 2 == 0 || a == 0 || !solve ? extreme(modulus) : solve(a, extreme(modulus)) % modulus;
      all.push_back({number_of(a.bytes()), number_of(b.bytes()), number_of((reference(a, b) % modulus).bytes())});
    }
    return all;
  }

  // The carries that can be dropped with no sample going wrong.
  static std::set<int> survivors(const std::vector<Sample>& samples, const Operation& operation) {
    int count = 0;
    const auto is_right = [&](const Sample& sample) {
      carries.next = 0;
      const bool is_equal = operation(sample.a, sample.b) == sample.expected;
      if (carries.dropped < 0) count = count == 0 ? carries.next : std::min(count, carries.next);
      return is_equal;
    };
    EXPECT_TRUE(std::ranges::all_of(samples, is_right));
    EXPECT_GE(count, 4);
    std::set<int> alive;
    for (carries.dropped = 0; carries.dropped < count; ++carries.dropped) {
      if (std::ranges::all_of(samples, is_right)) alive.insert(carries.dropped);
    }
    carries.dropped = -1;
    std::printf("%d mutants, of which %zu can change nothing\n", count, alive.size());
    return alive;
  }

  static Operation in_words(void (*function)(U256&, const U256&, const U256&)) {
    return [function](U256 a, const U256& b) { return function(a, a, b), a; };
  }

  std::vector<Sample> products(const Number& modulus) {
    const Number radix = Number::power_of_two(256), inverse = radix.inverse(modulus);
    return samples(
        modulus, [&](const Number& a, const Number& b) { return a * b * inverse; },
        [&](const Number& a, const Number& product) { return product * radix * a.inverse(modulus); });
  }

  const Number p_ = curve_prime();
  Random random_{5};
};

// Each survivor is a carry that is always 0, or that the code itself ignores.
TEST_F(P256Carries, EveryOneMattersInWords) {
  const auto sum = [](const Number& a, const Number& b) { return a + b; };
  const auto difference = [](const Number& a, const Number& b) { return a - b; };
  const auto backwards = [](const Number& a, const Number& b) { return b - a; };
  const auto three_halves = [&](const Number&, const Number& b) { return b * 3 * ((p_ + 1) / 2); };
  const auto two_thirds = [&](const Number&, const Number& b) { return b * 2 * Number(3).inverse(p_); };
  using Set = std::set<int>;

  // The carry out of the last correction by the modulus.
  EXPECT_EQ(survivors(samples(p_, sum, backwards), in_words(WordField::add)), Set{11});
  EXPECT_EQ(survivors(samples(p_, difference, difference), in_words(WordField::subtract)), Set{7});
  EXPECT_EQ(survivors(samples(p_, three_halves, two_thirds),
                      [](const U256&, U256 b) { return WordField::three_halves(b, b), b; }),
            Set{15});

  // Also the first word of a product, to which nothing is added, and the top of each step of the reduction.
  EXPECT_EQ(survivors(products(p_), in_words(WordField::multiply)), (Set{0, 19, 23, 27, 31, 43}));
  EXPECT_EQ(survivors(products(curve_order()), [](const U256& a, const U256& b) { return kModN.multiply(a, b); }),
            (Set{0, 43}));
}

TEST_F(P256Carries, EveryOneMattersOnTheWayFromLimbsToWords) {
  // b is the part above 2^256, plus 128. Some samples lie next to a multiple of p or of 2^256.
  std::vector<Sample> all;
  const Number top = Number::power_of_two(256);
  for (int i = 0; i < 4000; ++i) {
    const std::int64_t high = i % 254 - 127;
    const Number value = i % 3 == 0 ? extreme(top - 1) + top * high : extreme(p_) + p_ * high;
    all.push_back({number_of((value % top).bytes()), number_of(((value + top * 128) / top).bytes()),
                   number_of((value % p_).bytes())});
  }
  const auto residue = [](const U256& low, const U256& high) {
    LaneField<DroppingLane>::Element element;
    LaneField<DroppingLane>::load(element, {&low});
    element.limbs[8] += (static_cast<std::int32_t>(high[0]) - 128) * (1 << 24);
    return residue_of_limbs(element.limbs, 1);
  };
  EXPECT_EQ(survivors(all, residue), std::set<int>{});
}

TEST_F(P256Carries, EveryOneMattersOnLanes) {
  using Field = LaneField<DroppingLane>;
  using Element = Field::Element;
  const Number inverse = Number::power_of_two(Field::kRadixBits).inverse(p_);
  const auto check = [&](void (*function)(Element&, const Element&), const Reference& reference) {
    const auto on_lane = [&](const U256& a, const U256& b) {
      Element x, y;
      Field::load(x, {&a});
      Field::load(y, {&b});
      function(x, y);
      const auto counted = std::exchange(carries, {});
      const U256 residue = residue_of_limbs(x.limbs, 1);
      carries = counted;
      return residue;
    };
    EXPECT_EQ(survivors(samples(p_, reference, nullptr, 300), on_lane), std::set<int>{});
  };
  using N = const Number&;
  check([](Element& a, const Element&) { Field::three_halves(a, a); }, [&](N a, N) { return a * 3 * ((p_ + 1) / 2); });
  check([](Element& a, const Element& b) { Field::multiply(a, a, b); }, [&](N a, N b) { return a * b * inverse; });
  check([](Element& a, const Element&) { Field::square(a, a); }, [&](N a, N) { return a * a * inverse; });
  check([](Element& a, const Element& b) { Field::multiply_minus(a, a, b, a); },
        [&](N a, N b) { return a * b * inverse - a; });
  check([](Element& a, const Element& b) { Field::square_minus(a, a, b); },
        [&](N a, N b) { return a * a * inverse - b; });
  check([](Element& a, const Element& b) { Field::multiply_minus_product(a, a, a, a, b); },
        [&](N a, N b) { return (a * a - a * b) * inverse; });
  check([](Element& a, const Element& b) { Field::multiply_minus_square(a, a, b, b); },
        [&](N a, N b) { return (a * b - b * b) * inverse; });
}

}  // namespace
}  // namespace convoy::test
