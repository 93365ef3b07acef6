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
#include "core/p256/cpu/multiplier29.h"
#include "core/p256/cpu/multiplier52.h"
#include "core/p256/cpu/word_field.h"
#undef p256
#undef number
#undef __uint128_t
#pragma pop_macro("__x86_64__")

namespace convoy::test {
namespace {

using namespace dropping_p256;

constexpr Word kLow52 = (Word{1} << 52) - 1;

// Every shift to the right is a carry. An unsigned number has a bias, whose own carry is kept.
template <class Integer>
struct Dropping {
  Dropping operator+(Dropping other) const { return {value + other.value}; }
  Dropping operator-(Dropping other) const { return {value - other.value}; }
  Dropping operator&(Dropping other) const { return {value & other.value}; }
  Dropping operator<<(int bits) const { return {value << bits}; }
  Dropping operator>>(int bits) const {
    return {(carries.drops() ? static_cast<Integer>(Word{std::is_unsigned_v<Integer>} << 63) : value) >> bits};
  }

  Integer value;
};

// One lane, for either multiplier. A correction for a sign can be dropped like a carry.
template <class Integer>
struct DroppingLane {
  static constexpr const char* kName = "one lane";
  static constexpr std::size_t kLanes = 1;
  using Limb = Dropping<Integer>;
  using Wide = Dropping<Word>;

  static Limb limb(std::int64_t value) { return {static_cast<Integer>(value)}; }
  static Wide wide(Word value) { return {value}; }
  static Wide multiply(Limb a, Limb b) { return {static_cast<Word>(std::int64_t{a.value} * b.value)}; }
  static Limb narrow(Wide a, Word /*bias*/) { return {static_cast<Integer>(a.value)}; }

  static __uint128_t product(Limb a, Limb b) { return __uint128_t{a.value & kLow52} * (b.value & kLow52); }
  static Limb add_low(Limb sum, Limb a, Limb b) { return sum + Limb{static_cast<Integer>(product(a, b) & kLow52)}; }
  static Limb add_high(Limb sum, Limb a, Limb b) { return sum + Limb{static_cast<Integer>(product(a, b) >> 52)}; }
  static Limb subtract_where_negative(Limb sum, Limb sign, Limb term) {
    return !carries.drops() && sign.value < 0 ? sum - term : sum;
  }
  static Limb add_signed_high(Limb sum, Limb a, Limb b) {
    return carries.drops() ? add_high(sum, a, b)
                           : sum + Limb{static_cast<Integer>(__int128_t{a.value} * b.value >> 52)};
  }

  static Wide pinned(Wide a) { return a; }
  static Limb opaque(Limb a) { return a; }
  static void forget_loads() {}

  template <int kBits, std::size_t kCount>
  static void unpack(Limb (&limbs)[kCount], const std::array<const U256*, 1>& values) {
    std::ranges::fill(limbs, Limb{});
    for (int bit = 0; bit < 256; ++bit) {
      limbs[bit / kBits].value |= static_cast<Integer>(((*values[0])[bit / 64] >> bit % 64 & 1) << bit % kBits);
    }
  }

  // A number that is not carried, or not in [0, 2^256), comes out as all ones.
  template <int kBits, std::size_t kCount>
  static void pack(const std::array<U256*, 1>& out, const Limb (&limbs)[kCount]) {
    *out[0] = {};
    for (int bit = 0; bit < 256; ++bit) {
      (*out[0])[bit / 64] |= static_cast<Word>(limbs[bit / kBits].value >> bit % kBits & 1) << bit % 64;
    }
    Limb again[kCount];
    unpack<kBits>(again, {out[0]});
    if (std::memcmp(again, limbs, sizeof again) != 0) out[0]->fill(~Word{0});
  }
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

  static Operation in_words(WordElement (*function)(WordElement, WordElement)) {
    return [function](const U256& a, const U256& b) { return function({a}, {b}).words; };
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
  EXPECT_EQ(survivors(samples(p_, sum, backwards), in_words([](WordElement a, WordElement b) { return a + b; })),
            Set{11});
  EXPECT_EQ(
      survivors(samples(p_, difference, difference), in_words([](WordElement a, WordElement b) { return a - b; })),
      Set{7});
  EXPECT_EQ(survivors(samples(p_, three_halves, two_thirds),
                      in_words([](WordElement, WordElement b) { return WordField::three_halves(b, b), b; })),
            Set{15});

  // Also the first word of a product, to which nothing is added, and the top of each step of the reduction.
  EXPECT_EQ(survivors(products(p_), in_words([](WordElement a, WordElement b) { return a * b; })),
            (Set{0, 19, 23, 27, 31, 43}));
  EXPECT_EQ(survivors(products(curve_order()), [](const U256& a, const U256& b) { return kModN.multiply(a, b); }),
            (Set{0, 43}));
}

template <class Field>
class P256LaneCarries : public P256Carries {
 protected:
  using Element = typename Field::Element;

  // Only the carries in `function` are dropped. Its operands are a - b, which may be negative, and -2b.
  std::set<int> survivors_in(void (*function)(Element&, const Element&), const Reference& reference) {
    const auto on_lane = [&](const U256& a, const U256& b) {
      auto counted = std::exchange(carries, {});
      Element x, y;
      Field::load(x, {&a});
      Field::load(y, {&b});
      x = carried(x - y);
      y = carried(Zero<Element>() - twice(y));
      carries = counted;
      function(x, y);
      counted = std::exchange(carries, {});
      U256 residue;
      Field::store({&residue}, x);
      carries = counted;
      return residue;
    };
    const auto expected = [&](const Number& a, const Number& b) { return reference(a - b, b * -2); };
    return survivors(samples(p_, expected, nullptr, 300), on_lane);
  }
};

using Fields = testing::Types<LaneField<Multiplier29<DroppingLane<std::int32_t>>>,
                              LaneField<Multiplier52<DroppingLane<std::int64_t>>>>;
TYPED_TEST_SUITE(P256LaneCarries, Fields);

TYPED_TEST(P256LaneCarries, EveryOneMattersOnTheWayToWords) {
  // b is the part above 2^256, plus 128. Some samples lie next to a multiple of p or of 2^256.
  std::vector<Sample> all;
  const Number top = Number::power_of_two(256), &p = this->p_;
  for (int i = 0; i < 4000; ++i) {
    const std::int64_t high = i % 253 - 126;
    const Number value = std::array{this->extreme(top - 1) + top * high, this->extreme(p) + p * high,
                                    p * high - Number::power_of_two(i % 256)}[i % 3];
    all.push_back({number_of((value % top).bytes()), number_of(((value + top * 128) / top).bytes()),
                   number_of((value % p).bytes())});
  }
  const auto residue = [](U256 low, const U256& high) {
    typename TypeParam::Element element;
    TypeParam::load(element, {&low});
    element.add_at(256, TypeParam::Lanes::limb(static_cast<std::int64_t>(high[0]) - 128));
    TypeParam::store({&low}, element);
    return low;
  };
  EXPECT_EQ(this->survivors(all, residue), std::set<int>{});
}

TYPED_TEST(P256LaneCarries, EveryOneMattersInArithmetic) {
  using E = typename TypeParam::Element;
  using N = const Number&;
  const Number inverse = Number::power_of_two(TypeParam::kRadixBits).inverse(this->p_), half = (this->p_ + 1) / 2;
  using Set = std::set<int>;
  const auto check = [&](void (*function)(E&, const E&), const typename TestFixture::Reference& reference,
                         const Set& idle = {}) { EXPECT_EQ(this->survivors_in(function, reference), idle); };
  check([](E& a, const E&) { TypeParam::three_halves(a, a); }, [&](N a, N) { return a * 3 * half; });
  check([](E& a, const E& b) { a = carried(a + b); }, [&](N a, N b) { return a + b; });
  check([](E& a, const E& b) { a = a * a - a * b; }, [&](N a, N b) { return (a * a - a * b) * inverse; });
  check([](E& a, const E& b) { a = a * b - square(b); }, [&](N a, N b) { return (a * b - b * b) * inverse; });

  // With 52 bits, the lowest column of a single product is one low half, whose carry is always 0. A fold comes first.
  const auto lowest_column = [](int place) { return TypeParam::kLimbBits == 52 ? Set{place} : Set{}; };
  check([](E& a, const E& b) { a = a * b; }, [&](N a, N b) { return a * b * inverse; }, lowest_column(0));
  check([](E& a, const E&) { a = square(a); }, [&](N a, N) { return a * a * inverse; }, lowest_column(0));
  check([](E& a, const E& b) { a = a * b - a; }, [&](N a, N b) { return a * b * inverse - a; }, lowest_column(0));
  check([](E& a, const E& b) { a = square(a) - (a + b); }, [&](N a, N b) { return a * a * inverse - a - b; },
        lowest_column(1));
}

}  // namespace
}  // namespace convoy::test
