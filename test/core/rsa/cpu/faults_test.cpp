// What the code does with wrong products, and what blinding does to right ones.
#include <set>

#include "test/core/rsa/cpu/fixture.h"

namespace convoy::test {
namespace {

using rsa::Layout;
using rsa::Word;

// The multipliers under test, with each product shown to a test before it is used.
class WatchedMultiplier : public RsaCodeTest {
 protected:
  static inline std::function<void(const Layout& layout, Word* product)> watch;

  static std::size_t bits_of(const Layout& layout) { return layout.r_bits() / 512 * 512; }

  static rsa::Multiplier watched(std::size_t bits, std::size_t numbers) {
    rsa::Multiplier multiplier = make(bits, numbers);
    multiplier.multiply = [](const rsa::Moduli& moduli, Word* out, const Word* a, const Word* b) {
      make(bits_of(moduli.layout), moduli.layout.numbers()).multiply(moduli, out, a, b);
      watch(moduli.layout, out);
    };
    return multiplier;
  }

  static void run_watched(Requests& requests) {
    std::vector<engine::Item> items = requests.items();
    rsa::Code(kSet, watched).run(requests.workload(), items);
  }

  const Key key_{rsa_key(1024)};
};

// A fault may also do no harm: it may merely change the blinding value, or an entry of the table that is not used.
TEST_F(WatchedMultiplier, FaultInAnyProductOfEitherPrimeReleasesNothingWrong) {
  const Data x = key_.random(random_);
  int harmless = 0;
  for (int faulty = 0, products = 1; faulty < products; ++faulty) {
    products = 0;
    watch = [&](const Layout& layout, Word* product) {
      if (products++ == faulty) product[layout.lanes + faulty % layout.numbers() * layout.width] ^= 4;
    };
    Requests requests;
    requests.add_private(key_, x);
    try {
      run_watched(requests);
      requests.expect_right_answers();
      ++harmless;
    } catch (const std::runtime_error&) {
      requests.expect_no_answers();
    }
    ASSERT_GT(products, 100);
  }
  EXPECT_LE(harmless, 3);
}

TEST_F(WatchedMultiplier, OneInputTwiceSharesOnlyItsConversionAndItsResult) {
  std::set<std::pair<Word, Word>> seen;
  int products = 0, repeats = 0;
  watch = [&](const Layout& layout, const Word* product) {
    if (bits_of(layout) != 512) return;
    ++products;
    repeats += seen.emplace(product[0], product[layout.lanes]).second ? 0 : 1;
  };
  const Data x = key_.random(random_);
  for (int time = 0; time < 2; ++time) {
    repeats = 0;
    Requests requests;
    requests.add_private(key_, x, key_.random(random_));
    run_watched(requests);
    requests.expect_right_answers();
  }
  EXPECT_GT(products, 200);
  EXPECT_LT(repeats, 9);
}

TEST_F(WatchedMultiplier, SelfTestSeesAWrongProductInAnyLaneOfAnyMultiplier) {
  for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kPrivate}) {
    const rsa::RsaWorkload& workload = *rsa::RsaWorkload::of(kind, 1024);
    const std::size_t lanes = make(1024, 1).layout.lanes, numbers_each = kind == RsaKind::kPrivate ? 2 : 1;
    for (const auto& speed : code().speeds(workload)) {
      for (std::size_t lane = 0; lane < lanes && speed.requests <= lanes; ++lane) {
        watch = [&](const Layout& layout, Word* product) {
          const bool is_this_one = layout.numbers() == speed.requests * numbers_each;
          if (is_this_one && bits_of(layout) == 1024 / numbers_each) product[lane] ^= 1;
        };
        EXPECT_THROW(rsa::Code(kSet, watched).self_test(workload), std::runtime_error)
            << speed.requests << ", " << lane;
      }
    }
  }
}

}  // namespace
}  // namespace convoy::test
