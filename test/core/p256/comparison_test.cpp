// A seeded comparison of Convoy's own CPU code with the default provider. CONVOY_P256_CASES says how many cases, and
// CONVOY_P256_SEED which, so that a long run can be shared among processes.
#include <gtest/gtest.h>
#include <openssl/err.h>

#include <cstdlib>
#include <memory>

#include "test/core/p256/cpu_rig.h"
#include "test/core/p256/signing.h"

namespace convoy::test {
namespace {

using p256::P256Verdict;

std::uint64_t from_environment(const char* name, std::uint64_t fallback) {
  const char* text = std::getenv(name);
  return text ? std::stoull(text) : fallback;
}

// Keys and nonces cost more to make than a verification does, so each serves for many signatures before it is replaced.
class Signatures {
 public:
  explicit Signatures(Random& random) : random_(random) {
    for (Signer& signer : signers_) signer = new_signer();
    for (Nonce& nonce : nonces_) nonce = new_nonce();
  }

  // Its verdict is the default provider's. One in four is spoilt.
  P256Case next() {
    if (random_() % 512 == 0) signers_[random_() % signers_.size()] = new_signer();
    if (random_() % 128 == 0) nonces_[random_() % nonces_.size()] = new_nonce();

    // A few keys are far busier than the rest.
    const Signer& signer = signers_[random_() % (signers_.size() >> random_() % 8)];
    const Nonce& nonce = nonces_[random_() % nonces_.size()];
    P256Case made = {std::to_string(count_++), signer.request};
    fill(made.request.digest);
    made.request.r = nonce.r.bytes();
    made.request.s = ((Number(made.request.digest) + nonce.r * signer.secret) * nonce.inverse % curve_order()).bytes();
    if (random_() % 4 == 0) made = spoilt(random_, made);
    if (random_() % 4 == 0) made = compressed(made);

    const Data der = der_signature(made.request);
    const int answer = EVP_PKEY_verify(signer.verifier.get(), der.data(), der.size(), made.request.digest.data(), 32);
    if (answer != 1) ERR_clear_error();
    made.verdict = answer == 1 ? P256Verdict::kValid : P256Verdict::kInvalidSignature;
    return made;
  }

 private:
  struct Signer {
    Number secret;
    p256::P256Request request;
    Owned<EVP_PKEY_CTX> verifier;
  };
  struct Nonce {
    Number r, inverse;
  };

  Signer new_signer() {
    Signer signer = {random_scalar(random_)};
    signer.request = request_of(0, 0, 0, generator_times(signer.secret));
    signer.verifier.reset(EVP_PKEY_CTX_new_from_pkey(nullptr, public_key(signer.request).get(), "provider=default"));
    EXPECT_EQ(EVP_PKEY_verify_init(signer.verifier.get()), 1);
    return signer;
  }

  Nonce new_nonce() {
    const Number nonce = random_scalar(random_);
    return {generator_times(nonce).x % curve_order(), nonce.inverse(curve_order())};
  }

  // Some words are all zeros or all ones.
  void fill(p256::P256Number& digest) {
    for (std::size_t i = 0; i < digest.size(); i += 8) {
      const std::uint64_t word = random_() % 8 == 0 ? 0 - random_() % 2 : random_();
      std::memcpy(&digest[i], &word, sizeof word);
    }
  }

  Random& random_;
  std::array<Signer, 256> signers_;
  std::array<Nonce, 64> nonces_;
  std::uint64_t count_ = 0;
};

// Each case goes to every vector instruction set that this processor has. Plain words, which are given no new keys in
// use, take the third of them that have most tables.
TEST(P256Comparison, EveryVerdictIsTheDefaultProviders) {
  const std::uint64_t count = from_environment("CONVOY_P256_CASES", 6000);
  Random random(from_environment("CONVOY_P256_SEED", 1));
  Signatures signatures(random);

  // With no tables; with room for some, but not for the generator's wide one; and with room for most.
  std::array<std::vector<std::unique_ptr<CpuRig>>, 3> rigs;
  for (const p256::Curve* curve : p256_curves()) {
    if (curve->lanes() > 1) {
      rigs[0].push_back(std::make_unique<CpuRig>(*curve, 0));
      rigs[1].push_back(std::make_unique<CpuRig>(*curve, 4 << 20));
    }
    rigs[2].push_back(std::make_unique<CpuRig>(*curve, 24 << 20));
  }

  std::uint64_t done = 0, valid = 0;
  while (done < count) {
    P256Cases cases(random() % 4 == 0 ? 1 + random() % 64 : 1 + random() % 2);
    for (P256Case& each : cases) valid += (each = signatures.next()).verdict == P256Verdict::kValid ? 1 : 0;
    const std::size_t room = random() % rigs.size();
    for (const auto& rig : rigs[room]) ASSERT_EQ(rig->failures(cases), "") << rig->verifier.name() << ", room " << room;
    done += cases.size();
  }
  EXPECT_GT(valid, done / 2);
  EXPECT_LT(valid, done);
  EXPECT_GT(rigs.back().back()->store.bytes(), 0);
  std::printf("%lu cases, of which %lu were valid\n", done, valid);
}

}  // namespace
}  // namespace convoy::test
