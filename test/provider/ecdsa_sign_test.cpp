// Signing with P-256 through EVP and the batch API. The default provider verifies every signature.
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/rand.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "convoy/p256.h"
#include "core/base/number.h"
#include "core/p256/encoding.h"
#include "test/core/p256/number.h"
#include "test/provider/signer.h"
#include "test/support/callers.h"
#include "test/support/routes.h"
#ifdef __x86_64__
#include "test/support/painted_stack.h"
#endif

namespace convoy::test {
namespace {

constexpr const char* kSign = "ecdsa_sign";

struct DefaultLibrary {
  explicit DefaultLibrary(OSSL_LIB_CTX* library) : earlier(OSSL_LIB_CTX_set0_default(library)) {}
  ~DefaultLibrary() { OSSL_LIB_CTX_set0_default(earlier); }

  OSSL_LIB_CTX* earlier;
};

struct SigningKey : Signer {
  SigningKey() {
    BIGNUM* number = scalar.get();
    EVP_PKEY_get_bn_param(reference.get(), OSSL_PKEY_PARAM_PRIV_KEY, &number);
    bytes = scalar.bytes();
  }

  bool verifies(Bytes der, Bytes digest) const {
    return verify_digest(reference_library(), reference.get(), der, digest) == 1;
  }

  // k = (digest + r * key) / s.
  std::string nonce_of(Bytes der, Bytes digest) const {
    p256::P256Request read{};
    EXPECT_TRUE(verifies(der, digest) && p256::read_der_signature(read, der));
    const Number& n = curve_order();
    return to_hex(((Number(digest) + Number(read.r) * scalar) * Number(read.s).inverse(n) % n).bytes());
  }

  Number scalar;
  p256::P256Number bytes;
};

Owned<EVP_PKEY_CTX> signing_context(OSSL_LIB_CTX* library, EVP_PKEY* key, const OSSL_PARAM* parameters = nullptr) {
  Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(library, key, nullptr));
  EXPECT_EQ(EVP_PKEY_sign_init_ex(context.get(), parameters), 1);
  return context;
}

// Empty if it fails.
Data signed_digest(const Owned<EVP_PKEY_CTX>& context, Bytes digest, std::size_t room = 200) {
  Data signature(200);
  const bool is_signed = EVP_PKEY_sign(context.get(), signature.data(), &room, digest.data(), digest.size()) == 1;
  signature.resize(is_signed ? room : 0);
  return signature;
}

Data signed_message(EVP_PKEY* key, Bytes message, const char* digest = "SHA256") {
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
  Data signature(200);
  std::size_t size = signature.size();
  EXPECT_TRUE(EVP_DigestSignInit_ex(context.get(), nullptr, digest, convoy_library(), nullptr, key, nullptr) == 1 &&
              EVP_DigestSign(context.get(), signature.data(), &size, message.data(), message.size()) == 1);
  signature.resize(size);
  return signature;
}

Data hashed(Bytes message, const char* name = "SHA256") {
  Data digest(EVP_MAX_MD_SIZE);
  std::size_t size = 0;
  EVP_Q_digest(reference_library(), name, nullptr, message.data(), message.size(), digest.data(), &size);
  digest.resize(size);
  return digest;
}

// Item i signs digests[i] under keys[i % keys.size()].
struct SigningArray {
  SigningArray(std::span<const SigningKey> keys, const std::vector<Data>& digests)
      : signatures(digests.size(), Data(CONVOY_P256_MOST_DER_BYTES)), results(digests.size()) {
    for (std::size_t i = 0; i < digests.size(); ++i) {
      items.push_back({digests[i].data(), digests[i].size(), keys[i % keys.size()].bytes.data(), 32,
                       signatures[i].data(), signatures[i].size(), 99});
    }
  }

  convoy_status sign(convoy_signature_format format = CONVOY_SIGNATURE_DER) {
    return convoy_p256_sign(format, items.data(), items.size(), results.data());
  }
  Bytes operator[](std::size_t i) const { return {items[i].signature, items[i].signature_size}; }

  std::vector<Data> signatures;
  std::vector<convoy_p256_sign_item> items;
  std::vector<convoy_status> results;
};

class EcdsaSigning : public testing::Test {
 protected:
  Data sign(Bytes some) const { return signed_digest(signing_context(convoy_library(), key.ours.get()), some); }

  std::vector<Data> random_digests(std::size_t count) {
    std::vector<Data> digests;
    while (digests.size() < count) digests.push_back(random_data(random, 32));
    return digests;
  }

  static bool has_vector_code() { return route(kSign) == "vector"; }

  // Of calls that Convoy leaves alone.
  testing::AssertionResult were_forwarded(std::uint64_t calls) const {
    return counted.on_cpu(kSign, calls, route() == "cpu" ? "disabled" : "unsupported");
  }

  void SetUp() override {
    if (route() != "cpu" && !has_vector_code()) GTEST_SKIP() << "this processor has no vector code for signing";
  }
  void TearDown() override { ERR_clear_error(); }

  Random random{4};
  const SigningKey key;
  const Data digest = random_data(random, 32);
  const Counted counted;
};

TEST_F(EcdsaSigning, TakesDigestsOfAnyLength) {
  for (std::size_t size = 0; size <= 66; ++size) {
    const Data some = random_data(random, size);
    EXPECT_TRUE(key.verifies(sign(some), some)) << size;
  }
  EXPECT_TRUE(counted.offloaded(kSign, 67));
}

TEST_F(EcdsaSigning, TakesShortAndLongMessagesUnderAnyDigest) {
  for (const char* name : {"SHA1", "SHA224", "SHA256", "SHA384", "SHA512", "SHA3-256"}) {
    for (const std::size_t size : {0, 100, 100'000}) {
      const Data message = random_data(random, size);
      EXPECT_TRUE(key.verifies(signed_message(key.ours.get(), message, name), hashed(message, name))) << name;
    }
  }
  EXPECT_TRUE(counted.offloaded(kSign, 18));
}

TEST_F(EcdsaSigning, SizesAndRefusalsAreTheDefaultProviders) {
  const auto outcomes = [&](OSSL_LIB_CTX* library, EVP_PKEY* pair) {
    const auto context = signing_context(library, pair);
    std::size_t size = 0;
    EVP_PKEY_sign(context.get(), nullptr, &size, digest.data(), digest.size());
    std::vector<std::size_t> all = {size};
    const auto note = [&](const Data& signature) {
      all.insert(all.end(), {signature.empty(), ERR_peek_error(), ERR_peek_last_error()});
      ERR_clear_error();
    };
    if (OpenSSL_version_num() > 0x3000000f) note(signed_digest(context, digest, 71));
    EVP_PKEY_CTX_ctrl_str(context.get(), "digest", "SHA384");
    note(signed_digest(context, digest));
    note(signed_digest(signing_context(library, copy_key(library, pair, EVP_PKEY_PUBLIC_KEY).get()), digest));
    return all;
  };
  const std::vector<std::size_t> expected = outcomes(reference_library(), key.reference.get());
  EXPECT_EQ(outcomes(convoy_library(), key.ours.get()), expected);
  EXPECT_TRUE(expected[0] == 72 && expected[1] == 1 && expected[4] == 1);
  EXPECT_GE(counted["ecdsa_sign.cpu"], 2U);
}

TEST_F(EcdsaSigning, OtherCurvesGoToTheDefaultProvider) {
  for (const char* curve : {"P-384", "secp256k1", "brainpoolP256r1"}) {
    const Signer other(curve);
    const Data signature = signed_message(other.ours.get(), digest);
    EXPECT_EQ(verify_digest(reference_library(), other.reference.get(), signature, hashed(digest)), 1) << curve;
  }
  EXPECT_TRUE(were_forwarded(3));
}

TEST_F(EcdsaSigning, KnownAnswerTestsGoToTheDefaultProviderEvenAfterTheirParameterIsCleared) {
  unsigned is_test = 1;
  const OSSL_PARAM given[] = {OSSL_PARAM_uint(OSSL_SIGNATURE_PARAM_KAT, &is_test), OSSL_PARAM_END};
  const auto context = signing_context(convoy_library(), key.ours.get(), given);
  EXPECT_TRUE(key.verifies(signed_digest(context, digest), digest));
  is_test = 0;
  EVP_PKEY_CTX_set_params(context.get(), given);
  EXPECT_TRUE(key.verifies(signed_digest(context, digest), digest));
  EXPECT_TRUE(were_forwarded(2));
}

// An older OpenSSL ignores the parameter.
TEST_F(EcdsaSigning, DeterministicNoncesAreTheDefaultProvidersWhereItHasThem) {
  unsigned type = 1;
  char name[] = "SHA256";
  const OSSL_PARAM given[] = {OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, name, 6),
                              OSSL_PARAM_uint("nonce-type", &type), OSSL_PARAM_END};
  const auto ours = signing_context(convoy_library(), key.ours.get(), given);
  const Data expected = signed_digest(signing_context(reference_library(), key.reference.get(), given), digest);
  const bool has_them = OpenSSL_version_num() >= 0x30200000;
  EXPECT_EQ(signed_digest(ours, digest) == expected, has_them);
  EXPECT_TRUE(has_them ? were_forwarded(1) : counted.offloaded(kSign, 1));
  type = 0;
  EVP_PKEY_CTX_set_params(ours.get(), given);
  const Counted later;
  EXPECT_TRUE(key.verifies(signed_digest(ours, digest), digest));
  EXPECT_TRUE(later.offloaded(kSign, 1));
}

TEST_F(EcdsaSigning, JobsShareBatchesUnderAnyMixOfKeys) {
  const std::array<SigningKey, 3> keys;
  const std::vector<Data> digests = random_digests(1000);
  std::vector<Data> signatures(digests.size());
  OSSL_LIB_CTX* const library = convoy_library();
  const auto sign_one = [&](std::size_t i) {
    signatures[i] = signed_digest(signing_context(library, keys[i % 3].ours.get()), digests[i]);
  };
  in_jobs(digests.size(), sign_one, 64);
  for (std::size_t i = 0; i < digests.size(); ++i) EXPECT_TRUE(keys[i % 3].verifies(signatures[i], digests[i])) << i;
  EXPECT_TRUE(counted.offloaded(kSign, digests.size()));
  EXPECT_LT(counted["ecdsa_sign.batches"], digests.size());
}

TEST_F(EcdsaSigning, CertificateNeverPausesItsJobWhileOthersWait) {
  const Data certificate = {0x30, 2, 5, 0};
  bool has_paused = false;
  std::size_t turn = 0, handshakes_paused = 0;
  const auto sign_either = [&](std::size_t i) {
    const std::size_t mine = ++turn;
    const Bytes message = i % 2 == 0 ? certificate : digest;
    const Data signature = signed_message(key.ours.get(), message);
    i % 2 == 0 ? has_paused |= turn != mine : handshakes_paused += turn != mine;
    EXPECT_TRUE(key.verifies(signature, hashed(message)));
  };
  in_jobs(600, sign_either, 64);
  EXPECT_FALSE(has_paused);
  EXPECT_EQ(handshakes_paused > 0, has_vector_code());
  EXPECT_TRUE(counted.offloaded(kSign, 600));
}

TEST_F(EcdsaSigning, ArraysTakeAnyMixOfKeysInEitherFormat) {
  const std::array<SigningKey, 3> keys;
  std::uint64_t total = 0;
  for (const std::size_t count : {0, 1, 2, 7, 64, 65, 700}) {
    std::vector<Data> digests;
    while (digests.size() < count) digests.push_back(random_data(random, digests.size() % 50));
    SigningArray der(keys, digests), raw(keys, digests);
    ASSERT_TRUE(der.sign() == CONVOY_OK && raw.sign(CONVOY_SIGNATURE_RAW) == CONVOY_OK);
    for (std::size_t i = 0; i < count; ++i) {
      p256::P256Request read{};
      ASSERT_TRUE(der.results[i] == CONVOY_OK && raw.results[i] == CONVOY_OK && p256::read_raw_signature(read, raw[i]));
      Data converted(p256::kMostDerBytes);
      converted.resize(p256::write_der_signature(converted.data(), read.r, read.s));
      EXPECT_TRUE(keys[i % 3].verifies(der[i], digests[i]) && keys[i % 3].verifies(converted, digests[i])) << i;
    }
    total += 2 * count;
  }
  EXPECT_TRUE(counted.offloaded(kSign, total));
}

TEST_F(EcdsaSigning, BadItemOfAnArrayFailsAlone) {
  const std::vector<Data> digests = random_digests(20);
  SigningArray array({&key, 1}, digests);
  const p256::P256Number zero{}, order = curve_order().bytes();
  std::vector<convoy_status> expected(digests.size(), CONVOY_OK);
  const auto spoil = [&](std::size_t i, convoy_status status) -> convoy_p256_sign_item& {
    expected[i] = status;
    return array.items[i];
  };
  spoil(1, CONVOY_BAD_KEY).private_key = zero.data();
  spoil(2, CONVOY_BAD_KEY).private_key = order.data();
  spoil(4, CONVOY_BAD_KEY).private_key_size = 31;
  spoil(6, CONVOY_BAD_ARGUMENT).private_key = nullptr;
  spoil(8, CONVOY_BAD_ARGUMENT).digest = nullptr;
  spoil(9, CONVOY_BAD_ARGUMENT).signature = nullptr;
  spoil(19, CONVOY_SHORT_BUFFER).signature_room = 71;
  std::ranges::copy(digests[12], array.signatures[12].begin());
  array.items[12].digest = array.items[12].signature;

  ASSERT_EQ(array.sign(), CONVOY_OK);
  EXPECT_EQ(array.results, expected);
  for (std::size_t i = 0; i < digests.size(); ++i) {
    EXPECT_TRUE(expected[i] == CONVOY_OK ? key.verifies(array[i], digests[i]) : array[i].empty()) << i;
    EXPECT_TRUE(expected[i] == CONVOY_OK || array.signatures[i] == Data(72)) << i;
  }
  EXPECT_EQ(counted["ecdsa_sign.vector"], has_vector_code() ? 13U : 0U);
  EXPECT_EQ(array.sign(static_cast<convoy_signature_format>(3)), CONVOY_BAD_ARGUMENT);
  EXPECT_EQ(convoy_p256_sign(CONVOY_SIGNATURE_DER, nullptr, 1, array.results.data()), CONVOY_BAD_ARGUMENT);
}

// One key signs one digest throughout, so that only the entropy and the place tell the nonces apart.
TEST_F(EcdsaSigning, ArraysIgnoreTheCallersPropertiesOnEveryRoute) {
  const Owned<OSSL_LIB_CTX> library(OSSL_LIB_CTX_new());
  ASSERT_NE(RAND_get0_private(library.get()), nullptr);
  ASSERT_EQ(EVP_set_default_properties(library.get(), "fips=yes"), 1);
  const std::vector<Data> digests = {digest};
  SigningArray array({&key, 1}, digests);
  {
    const DefaultLibrary in_force(library.get());
    ASSERT_EQ(array.sign(), CONVOY_OK);
  }
  EXPECT_TRUE(key.verifies(array[0], digest));
  EXPECT_EQ(counted[has_vector_code() ? "ecdsa_sign.vector" : "ecdsa_sign.cpu"], 1U);
}

#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_F(EcdsaSigning, ArraysLeaveNoWordOfTheKeyOrTheNonceOnTheStack) {
  const std::vector<Data> digests = {digest};
  SigningArray array({&key, 1}, digests);
  PaintedStack stack;
  for (int call = 0; call < 3; ++call) {
    stack.run([&] { array.sign(); });
    const std::set<std::uint64_t> left(stack.words.begin(), stack.words.end());
    for (const Data& secret : {from_hex(key.nonce_of(array[0], digest)), Data(key.bytes.begin(), key.bytes.end())}) {
      for (const std::uint64_t word : number::resized<4>(secret)) {
        EXPECT_FALSE(left.contains(word) || left.contains(__builtin_bswap64(word))) << "call " << call;
      }
    }
  }
  EXPECT_EQ(counted[has_vector_code() ? "ecdsa_sign.vector" : "ecdsa_sign.cpu"], 3U);
}
#endif

// OpenSSL 4.0 computes the point. Earlier versions cannot verify without it.
TEST_F(EcdsaSigning, KeyGivenNoPublicPointSignsAndVerifiesAsInTheDefaultProvider) {
  char group[] = "prime256v1";
  Data native(key.bytes.rbegin(), key.bytes.rend());
  OSSL_PARAM parts[] = {OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, group, sizeof group - 1),
                        OSSL_PARAM_BN(OSSL_PKEY_PARAM_PRIV_KEY, native.data(), native.size()), OSSL_PARAM_END};
  const auto imported_into = [&](OSSL_LIB_CTX* library) {
    const Owned<EVP_PKEY_CTX> maker(EVP_PKEY_CTX_new_from_name(library, "EC", nullptr));
    EVP_PKEY* made = nullptr;
    EXPECT_TRUE(EVP_PKEY_fromdata_init(maker.get()) == 1 &&
                EVP_PKEY_fromdata(maker.get(), &made, EVP_PKEY_KEYPAIR, parts) == 1);
    return Owned<EVP_PKEY>(made);
  };
  const Owned<EVP_PKEY> ours = imported_into(convoy_library()), theirs = imported_into(reference_library());
  const Data signature = signed_digest(signing_context(convoy_library(), ours.get()), digest);
  EXPECT_TRUE(key.verifies(signature, digest));
  const int verdict = verify_digest(reference_library(), theirs.get(), signature, digest);
  EXPECT_EQ(verify_digest(convoy_library(), ours.get(), signature, digest), verdict);
  EXPECT_EQ(counted["ecdsa_verify." + (verdict == 1 ? route() : "cpu")], 1U);
}

TEST_F(EcdsaSigning, NoncesAreEvenlySpreadAndNeverRepeatAcrossThreadsJobsAndArrays) {
  constexpr std::size_t kEach = 1024, kAll = 4 * kEach;
  std::vector<Data> signatures(2 * kEach);
  in_threads(
      kEach, [&](std::size_t i) { signatures[i] = sign(digest); }, 8);
  in_jobs(
      kEach, [&](std::size_t i) { signatures[kEach + i] = sign(digest); }, 64);
  const std::vector<Data> digests(kEach, digest);
  for (int call = 0; call < 2; ++call) {
    SigningArray array({&key, 1}, digests);
    ASSERT_EQ(array.sign(), CONVOY_OK);
    for (std::size_t i = 0; i < kEach; ++i) signatures.emplace_back(array[i].begin(), array[i].end());
  }
  EXPECT_TRUE(counted.offloaded(kSign, kAll));

  std::set<std::string> nonces;
  for (const Data& signature : signatures) nonces.insert(key.nonce_of(signature, digest));
  ASSERT_EQ(nonces.size(), kAll);
  for (std::size_t place = 0; place < 64; ++place) {
    double chi_squared = 0;
    for (const char digit : to_hex(from_hex("0123456789abcdef"))) {
      const auto count = std::ranges::count_if(nonces, [&](const auto& nonce) { return nonce[place] == digit; });
      const double excess = static_cast<double>(count) - kAll / 16.0;
      chi_squared += excess * excess / (kAll / 16.0);
    }
    EXPECT_LT(chi_squared, 90) << "hex digit " << place;  // By chance, about once in 10^12 times.
  }
}

TEST_F(EcdsaSigning, NoncesNeverRepeatAcrossForksWithOrWithoutHandlers) {
  struct Shared {
    std::uint8_t der[10][72];
    std::uint64_t on_route[5];
  };
  auto* shared =
      static_cast<Shared*>(mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  const auto context = signing_context(convoy_library(), key.ours.get());
  const std::vector<Data> digests(8, digest);
  const auto sign_as = [&](std::size_t process) {
    const Counted own;
    SigningArray array({&key, 1}, digests);
    array.sign();
    std::ranges::copy(signed_digest(context, digest), shared->der[2 * process]);
    std::ranges::copy(array[0], shared->der[2 * process + 1]);
    shared->on_route[process] = own["ecdsa_sign." + route(kSign)];
  };
  sign_as(0);
  for (std::size_t child = 1; child <= 4; ++child) {
    const pid_t pid = child <= 2 ? fork() : static_cast<pid_t>(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
    if (pid == 0) sign_as(child), _exit(0);
    ASSERT_EQ(waitpid(pid, nullptr, 0), pid);
  }
  sign_as(0);
  std::set<std::string> nonces;
  for (const auto& der : shared->der) nonces.insert(key.nonce_of({der, 2U + der[1]}, digest));
  EXPECT_EQ(nonces.size(), std::size(shared->der));
  EXPECT_EQ(std::ranges::count(shared->on_route, 9), 5);
  munmap(shared, sizeof *shared);
}

// OpenSSL's TEST-RAND gives out the bytes that it is given, and then fails.
class BrokenGenerator : public EcdsaSigning {
 protected:
  BrokenGenerator() {
    RAND_set_DRBG_type(library.get(), "TEST-RAND", nullptr, nullptr, nullptr);
    OSSL_LIB_CTX_load_config(library.get(), build_file("convoy.cnf").c_str());
  }

  void SetUp() override {
    if (!RAND_get0_private(library.get())) GTEST_SKIP() << "this OpenSSL cannot make TEST-RAND its generator";
    EcdsaSigning::SetUp();
  }

  void give(Data bytes) const {
    const OSSL_PARAM given[] = {OSSL_PARAM_octet_string(OSSL_RAND_PARAM_TEST_ENTROPY, bytes.data(), bytes.size()),
                                OSSL_PARAM_END};
    ASSERT_EQ(EVP_RAND_CTX_set_params(RAND_get0_private(library.get()), given), 1) << take_errors();
  }

  Data sign_under(const SigningKey& signer, Bytes some) const {
    return signed_digest(signing_context(library.get(), copy_key(library.get(), signer.reference.get()).get()), some);
  }

  const Owned<OSSL_LIB_CTX> library{OSSL_LIB_CTX_new()};
};

TEST_F(BrokenGenerator, ThatIsStuckStillGivesEachKeyAndDigestItsOwnNonce) {
  give(Data(1 << 16, 0));
  const std::array<SigningKey, 2> keys;
  std::vector<Data> digests(80, digest);
  for (std::size_t i = 0; i < digests.size(); ++i) digests[i][i / 2 % 32] ^= static_cast<std::uint8_t>(1 + i / 64);
  std::set<std::string> nonces, arrays_nonces;
  for (std::size_t i = 0; i < digests.size(); ++i) {
    nonces.insert(keys[i % 2].nonce_of(sign_under(keys[i % 2], digests[i]), digests[i]));
    const DefaultLibrary in_force(library.get());
    const std::vector<Data> same(2, digests[i]);
    SigningArray array({&keys[i % 2], 1}, same);
    ASSERT_EQ(array.sign(), CONVOY_OK);
    arrays_nonces.insert(keys[i % 2].nonce_of(array[1], digests[i]));
  }
  EXPECT_EQ(nonces.size(), digests.size());
  EXPECT_EQ(arrays_nonces.size(), digests.size());
  EXPECT_TRUE(counted.offloaded(kSign, 3 * digests.size()));
  EXPECT_EQ(sign_under(key, digest), sign_under(key, digest)) << "the generator is not stuck";
}

TEST_F(BrokenGenerator, ThatFailsFailsTheCall) {
  give(Data(16, 1));
  EXPECT_EQ(sign_under(key, digest), Data());
  EXPECT_NE(take_errors().find("random number generation failed"), std::string::npos);

  const DefaultLibrary in_force(library.get());
  const std::vector<Data> digests = random_digests(9);
  SigningArray array({&key, 1}, digests);
  EXPECT_EQ(array.sign(), CONVOY_INTERNAL_ERROR);
  EXPECT_EQ(array.results, std::vector(9, CONVOY_NOT_DONE));
  EXPECT_EQ(array.signatures, std::vector(9, Data(72)));
  EXPECT_EQ(counted["ecdsa_sign.vector"], 0U);
}

// Nothing was drawn ahead by the calls before.
TEST_F(BrokenGenerator, ThatRunsDryStopsTheVeryNextCall) {
  give(random_data(random, has_vector_code() ? 3 * 32 : 3 * 64));  // What a call takes.
  for (int call = 0; call < 3; ++call) EXPECT_TRUE(key.verifies(sign_under(key, digest), digest));
  EXPECT_EQ(sign_under(key, digest), Data());
  EXPECT_EQ(counted["ecdsa_sign.vector"], has_vector_code() ? 3U : 0U);
}

}  // namespace
}  // namespace convoy::test
