// The exceptional cases of verifying with halved scalars, which a lone signature under a new key takes.
#include <gtest/gtest.h>

#include <optional>

#include "test/core/p256/cpu_rig.h"
#include "test/core/p256/signing.h"
#include "test/core/p256/watched_curve.h"

namespace convoy::test {
namespace {

// Points of y^2 = x^3 - 3 f^2 x + b f^3, for an f that is not a square. Nothing is the point at infinity.
class Twist {
 public:
  using Point = std::optional<CurvePoint>;

  // It has the point that stands for this x, which no point of P-256 has.
  explicit Twist(const Number& x) : f_(y_squared_at(x)), base_{x * f_ % p_, f_ * f_ % p_} {}

  static Number order() { return curve_prime() * 2 + 2 - curve_order(); }

  static Number y_squared_at(const Number& x) {
    const CurvePoint g = generator_times(1);
    return (x * x * x - x * 3 + g.y * g.y - g.x * g.x * g.x + g.x * 3) % curve_prime();
  }

  std::optional<Number> x_of_multiple(const Number& scalar) const {
    Point sum;
    for (int bit = BN_num_bits(scalar.get()); bit-- > 0;) {
      sum = add(sum, sum);
      if (BN_is_bit_set(scalar.get(), bit)) sum = add(sum, base_);
    }
    return sum ? std::optional(sum->x * f_.inverse(p_) % p_) : std::nullopt;
  }

 private:
  Point add(const Point& a, const Point& b) const {
    if (!a || !b) return a ? a : b;
    if (a->x == b->x && a->y != b->y) return std::nullopt;
    const Number slope = a->x == b->x ? (a->x * a->x - f_ * f_) * 3 * (a->y * 2 % p_).inverse(p_)
                                      : (b->y - a->y) * ((b->x - a->x) % p_).inverse(p_);
    const Number x = (slope * slope - a->x - b->x) % p_;
    return CurvePoint{x, (slope * (a->x - x) - a->y) % p_};
  }

  const Number p_ = curve_prime(), f_;
  const CurvePoint base_;
};

class P256Halved : public testing::TestWithParam<const p256::Curve*> {
 protected:
  // Runs the case alone, and on either side of an ordinary one. Returns whether it needed whole scalars.
  bool falls_back(const P256Case& each) {
    curve_.whole_ladders = 0;
    EXPECT_EQ(rig_.failures({each}), "");
    const bool needs_whole = curve_.whole_ladders > 0;
    EXPECT_EQ(rig_.failures(random_() % 2 == 0 ? P256Cases{each, ordinary_} : P256Cases{ordinary_, each}), "");
    return needs_whole;
  }

  Number x_on_the_twist() {
    Number x = random_scalar(random_);
    while (curve_point_at(x, true)) x = x + 1;
    return x;
  }

  Number of_length(int bits) {
    const Number top = Number::power_of_two(bits - 1);
    return top + Number::random_below(random_, std::min(top, n_ - top));
  }

  // The stand-in is slow.
  static int stride() { return GetParam() == &p256_stand_in_curve() ? 9 : 1; }

  const Number n_ = curve_order();
  WatchedCurve curve_{*GetParam()};
  CpuRig rig_{curve_, 0};
  Random random_{7};
  const Number u1_ = random_scalar(random_), u2_ = random_scalar(random_), secret_ = random_scalar(random_);
  const CurvePoint key_ = generator_times(secret_);
  const P256Case ordinary_ = case_for("ordinary", u1_, u2_, key_);
};

TEST_P(P256Halved, AnswerOrdinarySignaturesByThemselves) {
  for (const P256Case& each : p256_random_cases(random_, 36 / stride())) EXPECT_FALSE(falls_back(each)) << each.name;
}

TEST_P(P256Halved, AnswerFractionsThatAreVeryShortOrOfFullLength) {
  const std::array lengths = {1, 2, 3, 5, 31, 64, 96, 127, 128, 129, 160, 224, 255};
  for (std::size_t i = 0; i < lengths.size() * lengths.size(); i += stride()) {
    const Number u = of_length(lengths[i / lengths.size()]), v = of_length(lengths[i % lengths.size()]);
    const Number u2 = (i % 2 == 0 ? u : n_ - u) * v.inverse(n_) % n_;
    const P256Case valid = case_for(u.hex() + " / " + v.hex(), u1_, u2, key_);
    const P256Case invalid = {valid.name + ", with another digest",
                              request_for(u1_ + 1, u2, Number(valid.request.r), key_),
                              p256::P256Verdict::kInvalidSignature};
    const CpuRig::Outcome outcome = rig_.run({valid, invalid});
    EXPECT_EQ(outcome.errors, "");
    // Only an even scalar below 64 makes the last digit of a whole one collide.
    EXPECT_TRUE(outcome.declined.empty() || std::min(u2, n_ - u2) < 64) << outcome.declined;
  }
}

// So a wrong fraction could cost only time.
TEST_P(P256Halved, AreRightWithADenominatorOfAnyLength) {
  const Number r(ordinary_.request.r);
  const p256::TableStore::Reader tables(rig_.store, 0);
  std::vector<p256::Term> terms(tables.generator().layout().rows);
  for (int bits = 1; bits <= 256; bits += stride()) {
    const Number v = of_length(bits);
    for (const int error : {0, 1}) {
      tables.generator().write_terms_var(words_of((v * u1_ + error) % n_), terms.data(), 1);
      const p256::HalvedSum sum = {{words_of(key_.x), words_of(key_.y)},
                                   words_of(r),
                                   words_of(Twist::y_squared_at(r)),
                                   words_of(v * u2_ % n_),
                                   words_of(v),
                                   terms};
      p256::Match match{};
      GetParam()->match_halved_var({&sum, 1}, {&match, 1});
      const bool collides = match == p256::Match::kUnknown && !v.is_odd() && v < 32;
      EXPECT_TRUE(collides || match == (error == 0 ? p256::Match::kYes : p256::Match::kNo)) << v.hex();
    }
  }
}

TEST_P(P256Halved, LeaveCollisionsAndZerosToWholeScalars) {
  const Number colliding = u1_ * u2_.inverse(n_);
  EXPECT_TRUE(falls_back(case_for("equal points", u1_, u2_, generator_times(colliding))));
  EXPECT_TRUE(falls_back(case_for("opposite points", u1_, u2_, generator_times(0 - colliding))));
  EXPECT_TRUE(falls_back(case_for("u1 = 0", 0, u2_, key_)));
}

// Halved scalars would look only for x = r.
TEST_P(P256Halved, LeaveAnRWithASecondXToWholeScalars) {
  int count = 0;
  for (const P256Case& each : p256_edge_cases()) {
    if (each.name != "x between n and p" && each.name != "a tiny x") continue;
    EXPECT_TRUE(falls_back(each)) << each.name;
    ++count;
  }
  EXPECT_EQ(count, 3);
}

TEST_P(P256Halved, RefuseAnROnTheTwist) {
  for (int i = 0; i < 18; i += stride()) {
    EXPECT_FALSE(
        falls_back({"twist", request_for(u1_, u2_, x_on_the_twist(), key_), p256::P256Verdict::kInvalidSignature}));
  }
}

// Its multiples meet each other, or are the point at infinity.
TEST_P(P256Halved, RefuseAnROfSmallOrderOnTheTwist) {
  for (const int order : {3, 5, 13, 15, 179}) {
    ASSERT_EQ(Twist::order() % order, 0);
    std::optional<Number> r;
    while (!r || *r >= n_) r = Twist(x_on_the_twist()).x_of_multiple(Twist::order() / order);
    ASSERT_FALSE(Twist(*r).x_of_multiple(order));
    const bool needs_whole =
        falls_back({"small order", request_for(u1_, u2_, *r, key_), p256::P256Verdict::kInvalidSignature});
    EXPECT_TRUE(needs_whole || order == 179) << order;
  }
}

// With a digest of 0, the equation holds on the twist alone.
TEST_P(P256Halved, RefuseAKeyOnTheTwist) {
  const Number x = x_on_the_twist(), &p = curve_prime();
  const Number y = (p - Twist::y_squared_at(x)).power((p + 1) / 4, p);
  const P256Case forged = {"key on the twist", request_for(0, 3, Twist(x).x_of_multiple(3).value() % n_, {x, y}),
                           p256::P256Verdict::kInvalidKey};
  EXPECT_FALSE(falls_back(forged));
  EXPECT_FALSE(falls_back(compressed(forged)));
}

std::vector<const p256::Curve*> curves_with_lanes() {
  std::vector<const p256::Curve*> curves = p256_curves_and_stand_in();
  std::erase(curves, &p256::word_curve());
  return curves;
}

INSTANTIATE_TEST_SUITE_P(, P256Halved, testing::ValuesIn(curves_with_lanes()), [](const auto& test) {
  return test.param == &p256_stand_in_curve() ? "StandIn" : "Lanes" + std::to_string(test.param->lanes());
});

}  // namespace
}  // namespace convoy::test
