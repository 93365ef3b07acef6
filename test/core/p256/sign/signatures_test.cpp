// Compares signatures with the equations in OpenSSL's BIGNUMs, and forces every case in which none may be released.
#include <gtest/gtest.h>
#include <openssl/sha.h>

#include "core/p256/default_verifier.h"
#include "core/p256/sign/signer.h"
#include "test/core/p256/sign/variants.h"
#include "test/core/p256/signing.h"
#include "test/core/p256/watched_curve.h"

namespace convoy::test {
namespace {

using p256::Signature;
using p256::SigningRequest;

Number hedged_nonce(const SigningRequest& request) {
  std::uint8_t hash[SHA512_DIGEST_LENGTH];
  SHA512(reinterpret_cast<const std::uint8_t*>(&request), sizeof request, hash);
  return Number(Bytes(hash, 32));
}

Signature signature_of(const SigningRequest& request, const Number& nonce) {
  const Number& n = curve_order();
  const Number r = generator_times(nonce).x % n;
  return {r.bytes(), ((Number(request.digest) + r * Number(request.key)) * nonce.inverse(n) % n).bytes()};
}

testing::AssertionResult is_signed_with(const engine::Item& item, const Number& nonce) {
  const auto& request = item.request_as<SigningRequest>();
  const auto& [r, s] = item.result_as<Signature>();
  const auto verified = request_of(Number(request.digest), Number(r), Number(s), generator_times(Number(request.key)));
  if (!item.declined && Signature{r, s} == signature_of(request, nonce) &&
      p256::verify_by_default(verified) == p256::P256Verdict::kValid) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << (item.declined ? "declined" : "wrong") << " for the nonce " << nonce.hex();
}

bool releases_nothing(const engine::Item& item) { return item.declined && item.result_as<Signature>() == Signature{}; }

// The terms that an odd scalar is the sum of, one for each row.
std::vector<Number> terms_of(const Number& odd, p256::Layout layout) {
  std::vector<Number> terms;
  Number rest = odd, place = 1;
  for (unsigned row = 0; row + 1 < layout.rows; ++row) {
    const Number base = Number::power_of_two(static_cast<int>(layout.width(row))), digit = rest % (base * 2) - base;
    terms.push_back(digit * place);
    rest = (rest - digit) / base;
    place = place * base;
  }
  terms.push_back(rest * place);
  return terms;
}

class P256Signing : public testing::TestWithParam<Variant> {
 protected:
  // Gives one request of a full batch this nonce, and signs them all.
  const engine::Item& sign_with(const Number& nonce) {
    batch_.requests[target_].entropy = nonce.bytes();
    p256::sign(*chosen_, batch_.items);
    return batch_.items[target_];
  }

  void expect_neighbour_signed() {
    if (target_ > 0) {
      EXPECT_TRUE(is_signed_with(batch_.items[0], Number(batch_.requests[0].entropy)));
    }
  }

  bool are_all_refused() const { return std::ranges::all_of(batch_.items, releases_nothing); }
  bool is_lone() const { return GetParam().spread == p256::Spread::kLone; }
  bool is_real() const { return GetParam().make != stand_in_signing_lanes; }

  Random random_{23};
  std::optional<ChosenNonces> chosen_{GetParam().lanes()};
  SigningBatch batch_{chosen_->capacity(), random_};
  const std::size_t target_ = chosen_->capacity() * 5 / 6;
};

// A thousand nonces read each entry of a table about sixteen times.
TEST_P(P256Signing, BatchesOfEverySizeFollowTheEquationsWithHedgedNonces) {
  const auto lanes = GetParam().lanes();
  for (std::size_t done = 0, round = 0; round < lanes->capacity() || done < (is_real() ? 1000 : 100);) {
    SigningBatch batch(round % lanes->capacity() + 1, random_);
    p256::sign(*lanes, batch.items);
    for (std::size_t i = 0; i < batch.items.size(); ++i) {
      ASSERT_TRUE(is_signed_with(batch.items[i], hedged_nonce(batch.requests[i]))) << i << " of " << batch.items.size();
    }
    done += batch.items.size();
    round += is_real() || round < 9 ? 1 : 9;
  }
}

TEST_P(P256Signing, ExtremeNoncesKeysAndDigestsAreSigned) {
  const Number& n = curve_order();
  std::vector<Number> scalars = {1, 2, 3, n - 1, n - 2, n / 2, n / 2 + 1};
  for (int bit = 4; bit < 256; bit += is_real() ? 1 : 10) {
    scalars.insert(scalars.end(), {Number::power_of_two(bit), Number::power_of_two(bit) - 1});
  }
  const std::array<Number, 5> digests = {0, 1, n - 1, n, Number::power_of_two(256) - 1};
  for (std::size_t next = 0; next < scalars.size();) {
    for (SigningRequest& request : batch_.requests) {
      request = {scalars[next % 7].bytes(), scalars[next % scalars.size()].bytes(), digests[next % 5].bytes()};
      ++next;
    }
    p256::sign(*chosen_, batch_.items);
    for (const engine::Item& item : batch_.items) {
      EXPECT_TRUE(is_signed_with(item, Number(item.request_as<SigningRequest>().entropy)));
    }
  }
}

TEST_P(P256Signing, NonceOutOfRangeIsRejectedAndNeverReduced) {
  for (const Number& nonce : {curve_order() + 1, Number::power_of_two(256) - 1}) {
    EXPECT_TRUE(releases_nothing(sign_with(nonce)));
    expect_neighbour_signed();
  }
  for (const Number& nonce : {Number(0), curve_order()}) {
    sign_with(nonce);
    EXPECT_TRUE(are_all_refused());
  }
}

TEST_P(P256Signing, KeyOutOfRangeFailsAlone) {
  for (const Number& key : {Number(0), curve_order(), curve_order() + 1, Number::power_of_two(256) - 1}) {
    batch_.requests[target_].key = key.bytes();
    EXPECT_TRUE(releases_nothing(sign_with(random_scalar(random_))));
    expect_neighbour_signed();
  }
}

TEST_P(P256Signing, SOfZeroReleasesNothing) {
  const Number nonce = random_scalar(random_);
  SigningRequest& request = batch_.requests[target_];
  request.digest = ((0 - generator_times(nonce).x * Number(request.key)) % curve_order()).bytes();
  EXPECT_TRUE(releases_nothing(sign_with(nonce)));
  expect_neighbour_signed();
}

// Nobody knows which multiple of the generator has an x of 0, so that point stands in for the generator.
TEST_P(P256Signing, ROfZeroReleasesNothing) {
  chosen_.emplace(GetParam().lanes({{}, curve_point_at(0, true).value().y.bytes()}));
  EXPECT_FALSE(sign_with(2).declined);
  EXPECT_TRUE(releases_nothing(sign_with(1)));
}

TEST_P(P256Signing, XAboveTheOrderIsReduced) {
  Number r = 1;
  while (!curve_point_at(curve_order() + r, true)) r = r + 1;
  const CurvePoint point = *curve_point_at(curve_order() + r, true);
  chosen_.emplace(GetParam().lanes({point.x.bytes(), point.y.bytes()}));
  EXPECT_EQ(sign_with(1).result_as<Signature>().r, r.bytes());
}

// The terms of n sum to the point at infinity. With the last addition's second operand negated, they are the terms of a
// nonce for which that addition is a doubling. This follows the orders of summing.
TEST_P(P256Signing, AdditionOfEqualPointsReleasesNothing) {
  std::vector<Number> sums = terms_of(curve_order(), GetParam().layout());
  Number negated = 0;
  if (is_lone()) {
    for (std::size_t row = 0; row < sums.size(); row += 2) negated = negated + sums[row];
  }
  for (int level = 0; level < 3 && !is_lone(); ++level) {
    const std::size_t pairs = sums.size() / 2, left = sums.size() - pairs;
    for (std::size_t row = 0; row < pairs; ++row) sums[row] = sums[row] + sums[left + row];
    sums.resize(left);
    negated = sums.back();
  }
  const Number nonce = curve_order() - negated * 2, magnitude = nonce > 0 ? nonce : 0 - nonce;
  ASSERT_LT(magnitude, curve_order());
  sign_with(magnitude);
  EXPECT_TRUE(are_all_refused());
  EXPECT_TRUE(is_signed_with(sign_with(magnitude + 2), magnitude + 2));
}

// No nonce makes the first additions exceptional, so this gives the rows that meet there the same entries.
TEST_P(P256Signing, EarlyAdditionOfEqualOrOppositePointsReleasesNothing) {
  const p256::Layout layout = GetParam().layout();
  const unsigned width = layout.width(0);
  const unsigned partner = is_lone() ? static_cast<unsigned>(GetParam().curve->lanes()) : (layout.rows + 1) / 2;
  ASSERT_EQ(layout.width(partner), width);
  WatchedCurve curve(*GetParam().curve);
  curve.after_powers = [&](std::span<p256::Point* const> places) {
    for (unsigned i = 0; i < width; ++i) *places[partner * width + i] = *places[i];
  };
  chosen_.emplace(GetParam().make(curve, GetParam().spread, p256::kGenerator));

  const Number place = Number::power_of_two(static_cast<int>(partner * width));
  const auto nonce_with = [&](int first_digit, int partners_digit) {
    const Number odd = random_scalar(random_) / 4 * 2 + 1;
    const std::vector<Number> terms = terms_of(odd, layout);
    return odd - terms[0] - terms[partner] + first_digit + place * partners_digit;
  };
  for (SigningRequest& request : batch_.requests) request.entropy = nonce_with(3, 5).bytes();
  EXPECT_FALSE(sign_with(nonce_with(7, 9)).declined);
  for (const int digit : {7, -7}) {
    sign_with(nonce_with(7, digit));
    EXPECT_TRUE(are_all_refused()) << digit;
  }
}

TEST_P(P256Signing, SelfTestPassesAndNoticesAWrongTable) {
  const Variant& variant = GetParam();
  EXPECT_NO_THROW(p256::Signer(*variant.curve, *variant.make, variant.spread).self_test(p256::p256_sign()));
  WatchedCurve curve(*variant.curve);
  curve.broken = WatchedCurve::kPairs;
  EXPECT_THROW(p256::Signer(curve, *variant.make, variant.spread).self_test(p256::p256_sign()), std::exception);
}

INSTANTIATE_TEST_SUITE_P(, P256Signing, testing::ValuesIn(variants_with_stand_in()), testing::PrintToStringParamName());

TEST(P256KnownSignatures, FollowTheEquations) {
  const engine::Workload& workload = p256::p256_sign();
  for (std::size_t number = 0; number < workload.known_answer_count(); ++number) {
    engine::RequestBuffer requests;
    workload.add_known_request(number, requests);
    const engine::Item item = requests[0];
    const Number nonce = hedged_nonce(item.request_as<SigningRequest>());
    item.result_as<Signature>() = signature_of(item.request_as<SigningRequest>(), nonce);
    EXPECT_TRUE(workload.is_known_answer(number, item) && is_signed_with(item, nonce));
  }
}

TEST(P256Der, IsOpenSslsForNumbersOfEveryLength) {
  Random random(1);
  for (int bits = 1; bits <= 256; ++bits) {
    const Number r = Number::power_of_two(bits) - 1, s = Number::random_below(random, Number::power_of_two(257 - bits));
    const Owned<ECDSA_SIG> pair(ECDSA_SIG_new());
    ECDSA_SIG_set0(pair.get(), BN_dup(r.get()), BN_dup(s.get()));
    Data expected(p256::kMostDerBytes), written(p256::kMostDerBytes);
    std::uint8_t* end = expected.data();
    expected.resize(i2d_ECDSA_SIG(pair.get(), &end));
    written.resize(p256::write_der_signature(written.data(), r.bytes(), s.bytes()));
    EXPECT_EQ(written, expected) << bits;
  }
}

}  // namespace
}  // namespace convoy::test
