// Every path of Convoy's own CPU code gives every case its verdict, or declines that case alone.
#include <gtest/gtest.h>
#include <ucontext.h>

#include <algorithm>
#include <memory>
#include <sstream>
#include <utility>

#include "test/core/p256/collisions.h"
#include "test/core/p256/cpu_rig.h"
#include "test/core/p256/watched_curve.h"

namespace convoy::test {
namespace {

using p256::Layout;
using p256::P256Verdict;

constexpr std::size_t kAmpleRoom = 1 << 30;

std::vector<int> widths_of(Layout layout) {
  std::vector<int> widths(layout.rows);
  for (unsigned row = 0; row < layout.rows; ++row) widths[row] = static_cast<int>(layout.width(row));
  return widths;
}

// The additions of curve_over.h, made on symbols.
class Order {
 public:
  Order(const Number& u1, const Number& u2, Layout key, Layout generator) : key_rows_(key.rows) {
    for (const Number& digit : odd_digits(u2, widths_of(key))) terms_.push_back({0, digit});
    for (const Number& digit : odd_digits(u1, widths_of(generator))) terms_.push_back({digit, 0});
  }

  std::vector<Addition> alone(std::size_t lanes) && {
    const std::size_t whole_rows = terms_.size() / lanes * lanes;
    for (std::size_t i = lanes; i < whole_rows; ++i) add(i % lanes, i);
    for (std::size_t distance = lanes / 2; distance > 0; distance /= 2) {
      for (std::size_t lane = 0; lane < distance; ++lane) add(lane, lane + distance);
      for (std::size_t i = whole_rows; distance == 4 && i < terms_.size(); ++i) add(i % 4, i);
    }
    return additions_;
  }

  std::vector<Addition> together(std::size_t groups) && {
    std::size_t count = terms_.size();
    for (int level = 0; level < 3 && count / 2 * groups >= 20; ++level) {
      const std::size_t pairs = count / 2;
      count -= pairs;
      for (std::size_t i = 0; i < pairs; ++i) add(i, count + i);
    }
    for (std::size_t i = 1; i < count; ++i) add(0, i);
    return additions_;
  }

  std::vector<Addition> with_doubling() && {
    for (std::size_t i = 1; i < key_rows_; ++i) terms_[0] = terms_[0] + terms_[i];
    for (std::size_t i = key_rows_; i < terms_.size(); ++i) add(0, i);
    return additions_;
  }

 private:
  // Keeps those that a choice of key can make exceptional.
  void add(std::size_t to, std::size_t from) {
    const Multiple sum = terms_[to] + terms_[from];
    if (sum.fixed != 0 && sum.per_secret != 0) {
      additions_.push_back({"term " + std::to_string(from) + " into " + std::to_string(to), terms_[to], terms_[from]});
    }
    terms_[to] = sum;
  }

  std::size_t key_rows_;
  std::vector<Multiple> terms_;
  std::vector<Addition> additions_;
};

struct Path {
  const p256::Curve* curve;
  unsigned key_rows;  // 0 for new keys.
  unsigned generator_rows;

  std::string name() const {
    return (curve == &p256_stand_in_curve() ? "StandIn" : "Lanes" + std::to_string(curve->lanes())) + "Key" +
           std::to_string(key_rows) + "Generator" + std::to_string(generator_rows);
  }
  friend std::ostream& operator<<(std::ostream& out, const Path& path) { return out << path.name(); }
};

class P256Path : public testing::TestWithParam<Path> {
 protected:
  static Layout key_layout() {
    return GetParam().key_rows > 0 ? Layout{GetParam().key_rows} : p256::SingleRows::kLayout;
  }
  static Layout generator_layout() { return {GetParam().generator_rows}; }

  // Runs one batch on this path. Use earns and widens tables, so a rig is replaced before it has had much.
  CpuRig::Outcome run(const P256Cases& cases) {
    if (runs_++ % 8 == 0) {
      rig_ = std::make_unique<CpuRig>(curve_, kAmpleRoom);
      if (GetParam().generator_rows == p256::kWideGeneratorLayout.rows) rig_->widen_generator();
    }
    for (const P256Case& each : cases) {
      if (each.verdict == P256Verdict::kInvalidKey || p256::has_key(each.request, p256::kGenerator)) continue;
      if (GetParam().key_rows > 0) rig_->earn(each.request, key_layout());
      EXPECT_EQ(rig_->rows_for(each.request), GetParam().key_rows) << each.name;
    }
    EXPECT_EQ(p256::TableStore::Reader(rig_->store, 0).generator().layout().rows, GetParam().generator_rows);
    return rig_->run(cases);
  }

  // The case, at some place among ordinary ones, must meet an exception, and be the only one to suffer.
  void expect_exception(const P256Case& exceptional, std::size_t batch_size) {
    P256Cases cases(ordinary_.begin(), ordinary_.begin() + batch_size);
    cases[random_() % batch_size] = exceptional;
    curve_.exceptions = 0;
    const CpuRig::Outcome outcome = run(cases);
    EXPECT_GT(curve_.exceptions, 0) << exceptional.name << " in " << batch_size << " is not exceptional";
    EXPECT_EQ(outcome.errors, "");
    EXPECT_TRUE(outcome.declined.empty() || outcome.declined == exceptional.name + "\n") << outcome.declined;
  }

  // The first and the last few of the additions, and every seventh between.
  void expect_exceptions(const std::vector<Addition>& additions, std::size_t batch_size) {
    ASSERT_GE(additions.size(), 20);
    for (std::size_t i = 0; i < additions.size(); ++i) {
      if (i % 7 != 0 && i + 4 < additions.size()) continue;
      for (const P256Case& each : collisions_at(additions[i], u1_, u2_)) expect_exception(each, batch_size);
    }
  }

  Order order() const { return {u1_, u2_, key_layout(), generator_layout()}; }

  // Under few keys if they need tables, and otherwise under so many that none earns one.
  P256Cases ordinary_cases() {
    const P256Cases signers = p256_random_cases(random_, GetParam().key_rows > 0 ? 4 : 33);
    P256Cases cases;
    for (std::size_t i = 0; i < 33; ++i) {
      cases.push_back(p256_case_with_key_of(random_, signers[i % signers.size()].request));
      if (i % 3 == 2) cases.back() = spoilt(random_, cases.back());
    }
    return cases;
  }

  WatchedCurve curve_{*GetParam().curve};
  std::unique_ptr<CpuRig> rig_;
  int runs_ = 0;
  Random random_{GetParam().key_rows + GetParam().generator_rows};
  const Number u1_ = random_scalar(random_), u2_ = random_scalar(random_);
  const P256Cases ordinary_ = ordinary_cases();
};

TEST_P(P256Path, AnswersOrdinaryCasesInBatchesOfAnySize) {
  for (const std::size_t size : {1, 2, 3, 4, 5, 7, 8, 11, 12, 13, 16, 31, 32, 33}) {
    const CpuRig::Outcome outcome = run({ordinary_.end() - size, ordinary_.end()});
    EXPECT_EQ(outcome.errors + outcome.declined, "") << size;
  }
}

TEST_P(P256Path, GivesEdgeCasesTheirVerdictsAloneAndTogether) {
  const P256Cases cases = p256_edge_cases();
  CpuRig::Outcome together = run(cases);
  std::string declined = together.declined;
  EXPECT_EQ(together.errors, "");
  for (const P256Case& each : cases) {
    const CpuRig::Outcome alone = rig_->run({each});
    EXPECT_EQ(alone.errors, "");
    declined += alone.declined;
  }
  // Only a key that is a known multiple of G, or a scalar at the very end of its range, is any excuse.
  std::istringstream lines(declined);
  for (std::string name; std::getline(lines, name);) {
    EXPECT_TRUE(name.find('G') != name.npos || name.starts_with("u2 = ")) << name;
  }
}

TEST_P(P256Path, ASumAtInfinityIsRefusedWithoutTheDefaultProvider) {
  const P256Case infinite = case_for("infinity", u1_, u2_, generator_times(0 - u1_ * u2_.inverse(curve_order())));
  for (const std::size_t size : {1, 3, 8}) {
    P256Cases cases(ordinary_.begin(), ordinary_.begin() + size);
    cases.front() = cases.back() = infinite;
    const CpuRig::Outcome outcome = run(cases);
    EXPECT_EQ(outcome.errors + outcome.declined, "") << size;
  }
}

// Adding G to -2G gives the same x as adding it to infinity.
TEST_P(P256Path, NoValidSumIsTakenForInfinity) {
  for (const int multiple : {-2, -1, 1, 2}) {
    const CurvePoint key = generator_times((multiple - u1_) * u2_.inverse(curve_order()));
    curve_.times_to_give_up = GetParam().key_rows == 0 && curve_.lanes() > 1 ? 2 : 1;
    const CpuRig::Outcome outcome = run({case_for("valid", u1_, u2_, key)});
    EXPECT_EQ(outcome.errors + outcome.declined, "valid\n") << multiple;
  }
}

TEST_P(P256Path, AnExceptionalAdditionSpoilsNoOtherCase) {
  const std::size_t lanes = curve_.lanes();
  if (GetParam().key_rows == 0) {
    expect_exceptions(order().with_doubling(), 8);
    const int width = static_cast<int>(key_layout().width(0));
    for (const P256Case& each : last_digit_collisions(width, u1_, generator_times(u2_))) expect_exception(each, 8);
    return;
  }
  expect_exceptions(order().alone(lanes), 1);
  for (const std::size_t groups : {2, lanes == 8 ? 4 : 8}) expect_exceptions(order().together(groups), groups * lanes);
  if (lanes > 1) expect_exceptions(order().together(1), lanes);
}

std::vector<Path> every_path() {
  std::vector<Path> paths;
  for (const p256::Curve* curve : p256_curves()) {
    for (const unsigned key_rows :
         {0U, p256::kFirstKeyLayout.rows, p256::kMiddleKeyLayout.rows, p256::kWideKeyLayout.rows}) {
      for (const Layout generator : {p256::kFirstGeneratorLayout, p256::kWideGeneratorLayout}) {
        paths.push_back({curve, key_rows, generator.rows});
      }
    }
  }
  for (const unsigned key_rows : {0U, p256::kFirstKeyLayout.rows}) {
    paths.push_back({&p256_stand_in_curve(), key_rows, p256::kFirstGeneratorLayout.rows});
  }
  return paths;
}

INSTANTIATE_TEST_SUITE_P(, P256Path, testing::ValuesIn(every_path()),
                         [](const auto& test) { return test.param.name(); });

// The scalar that reads this entry of every row, going round in rows that are shorter. Signs alternate from the top.
Number scalar_reading(Layout layout, std::size_t entry) {
  Number scalar;
  for (unsigned row = layout.rows; row-- > 0;) {
    const auto magnitude = static_cast<std::int64_t>(2 * (entry % p256::row_size(layout.width(row))) + 1);
    scalar = scalar * (std::int64_t{1} << layout.width(row)) + (row % 2 == 1 ? magnitude : -magnitude);
  }
  return scalar;
}

TEST(P256Tables, EveryEntryOfEveryLayoutIsRight) {
  Random random(1);
  const CurvePoint key = generator_times(random_scalar(random));
  for (const auto& [key_layout, generator_layout] : {std::pair{p256::kFirstKeyLayout, p256::kFirstGeneratorLayout},
                                                     {p256::kMiddleKeyLayout, p256::kFirstGeneratorLayout},
                                                     {p256::kWideKeyLayout, p256::kWideGeneratorLayout}}) {
    P256Cases cases;
    for (std::size_t entry = 0; entry < p256::row_size(generator_layout.width(0)); ++entry) {
      cases.push_back(case_for("entry " + std::to_string(entry), scalar_reading(generator_layout, entry),
                               scalar_reading(key_layout, entry), key));
    }
    for (const p256::Curve* curve : p256_curves()) {
      CpuRig rig(*curve, kAmpleRoom);
      if (generator_layout.rows == p256::kWideGeneratorLayout.rows) rig.widen_generator();
      ASSERT_TRUE(rig.earn(cases[0].request, key_layout));
      EXPECT_EQ(rig.failures(cases), "") << curve->name();
    }
  }
}

TEST(P256Tables, AreBuiltSideBySideWhateverTheOtherKeysAre) {
  Random random(5);
  const Number secret = random_scalar(random);
  P256Cases cases;
  for (const Number& each : {secret, 0 - secret, secret * 2, Number(-1), secret + 1}) {
    cases.push_back(
        case_for(std::to_string(cases.size()), random_scalar(random), random_scalar(random), generator_times(each)));
  }
  cases.insert(cases.begin() + 1, {cases[0], compressed(cases[0])});
  cases[1].request.key_y[0] ^= 1;
  cases[1].verdict = P256Verdict::kInvalidKey;
  std::vector<p256::TableStore::Wanted> wanted;
  for (const P256Case& each : cases) {
    wanted.push_back({each.request, wanted.size() % 2 == 0 ? p256::kMiddleKeyLayout : p256::kFirstKeyLayout});
  }
  for (const p256::Curve* curve : p256_curves()) {
    CpuRig rig(*curve, kAmpleRoom);
    rig.store.build_ahead(rig.store.admit_ahead(wanted));
    EXPECT_EQ(rig.store.tables(), 5);
    for (const auto& [request, layout] : wanted) {
      EXPECT_EQ(rig.rows_for(request), &request == &wanted[1].request ? 0 : layout.rows);
    }
    EXPECT_EQ(rig.failures(cases), "") << curve->name();
  }
}

// The engine gives up on the vector code if that throws. Nothing would catch for the other builders.
TEST(P256Tables, AFaultInBuildingOneThrowsOnlyFromTheVectorCode) {
  Random random(6);
  const P256Cases cases = p256_random_cases(random, 1);
  WatchedCurve watched(p256::best_curve());
  CpuRig rig(watched, kAmpleRoom);
  EXPECT_EQ(rig.failures(cases), "");
  watched.broken = WatchedCurve::kAllPowers;
  EXPECT_FALSE(rig.earn(cases[0].request));
  EXPECT_FALSE(rig.earn(cases[0].request, p256::kMiddleKeyLayout));
  EXPECT_THROW(rig.run(cases), std::logic_error);
}

// Arithmetic is on x times 2^256, 2^260 or 2^261, so that is what must be extreme.
TEST(P256Keys, ExactlyThePointsThatExistAreFoundAtExtremeCoordinates) {
  Random random(2);
  P256Cases cases;
  for (int i = 0; i < 144; ++i) {
    Number extreme;
    const auto [width, radix_bits] = std::array{std::pair{32, 256}, std::pair{52, 260}, std::pair{29, 261}}[i / 48];
    for (int part = 0; part < 9; ++part) {
      extreme = extreme * (std::int64_t{1} << width) + (random() % 2 == 0 ? 0 : (std::int64_t{1} << width) - 1);
    }
    const Number radix = Number::power_of_two(radix_bits);
    const Number x = extreme % Number::power_of_two(256) * radix.inverse(curve_prime()) % curve_prime();
    const auto key = curve_point_at(x, i % 4 < 2);
    const P256Case whole = key ? case_for("x = " + x.hex(), random_scalar(random), 77, *key)
                               : P256Case{"no x = " + x.hex(), request_of(1, 1, 1, {x, 1}), P256Verdict::kInvalidKey};
    cases.push_back(i % 3 == 0 ? whole : compressed(whole));
  }
  for (const p256::Curve* curve : p256_curves_and_stand_in()) {
    EXPECT_EQ(CpuRig(*curve, 0).failures(cases), "") << curve->name();
  }
}

TEST(P256SelfTest, NoticesAFaultInAnyFunctionOfTheCurve) {
  for (const p256::Curve* curve : p256_curves()) {
    for (const engine::Workload* workload : {&p256::p256_verify(), &p256::p256_verify_frequent()}) {
      WatchedCurve watched(*curve);
      EXPECT_NO_THROW(CpuRig(watched, 0).verifier.self_test(*workload));
      const int last = curve->lanes() > 1 ? WatchedCurve::kHalved : WatchedCurve::kDoubling;
      for (int function = WatchedCurve::kRoots; function <= last; ++function) {
        watched.broken = static_cast<WatchedCurve::Function>(function);
        EXPECT_THROW(CpuRig(watched, 0).verifier.self_test(*workload), std::runtime_error) << function;
      }
    }
  }
}

// How far down a stack of its own the body writes.
std::size_t stack_used_by(const std::function<void()>& body) {
  static const std::function<void()>* running = nullptr;
  running = &body;
  Data stack(256 << 10, 0xA5);
  ucontext_t caller, callee;
  getcontext(&callee);
  callee.uc_link = &caller;
  callee.uc_stack = {.ss_sp = stack.data(), .ss_size = stack.size()};
  makecontext(
      &callee, [] { (*running)(); }, 0);
  swapcontext(&caller, &callee);
  return stack.end() - std::ranges::find_if(stack, [](std::uint8_t byte) { return byte != 0xA5; });
}

TEST(P256Stack, NoPathTakesMoreThanSevenKilobytes) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer pads every frame";
#endif
  Random random(4);
  const P256Cases cases = p256_random_cases(random, 11);
  for (const p256::Curve* curve : p256_curves()) {
    std::size_t used = 0;
    for (int run = 0; run < 2; ++run) {  // The first also binds symbols.
      const auto rig = std::make_unique<CpuRig>(*curve, kAmpleRoom);
      CpuRig::Batch batch(cases);
      used = stack_used_by([&] {
        rig->verifier.self_test(p256::p256_verify());
        for (int round = 0; round < 300; ++round) rig->verifier.run(p256::p256_verify(), batch.items);
      });
      EXPECT_EQ(batch.judge(cases).errors, "");
    }
    EXPECT_LE(used, 7 << 10) << curve->name();
    std::printf("%s: %zu bytes of stack\n", curve->name(), used);
  }
}

}  // namespace
}  // namespace convoy::test
