// However a private key was made and used, freeing it leaves nothing in memory that it would not leave without Convoy.
#include <openssl/core_names.h>
#include <openssl/rsa.h>
#include <openssl/x509.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <functional>

#include "convoy/rsa.h"
#include "core/base/bytes.h"
#include "test/provider/applications/signing.h"
#include "test/provider/secrets/memory_search.h"
#include "test/support/callers.h"
#include "test/support/libraries.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

using Key = Owned<EVP_PKEY>;

// The first is an EC key's.
constexpr std::array kSecretNames = {OSSL_PKEY_PARAM_PRIV_KEY,        OSSL_PKEY_PARAM_RSA_D,
                                     OSSL_PKEY_PARAM_RSA_FACTOR1,     OSSL_PKEY_PARAM_RSA_FACTOR2,
                                     OSSL_PKEY_PARAM_RSA_EXPONENT1,   OSSL_PKEY_PARAM_RSA_EXPONENT2,
                                     OSSL_PKEY_PARAM_RSA_COEFFICIENT1};

// The test's own handling of secrets must leave no traces, so it is done in a child. This wipes its answer.
SecretVector<std::uint8_t> from_child(const std::function<Data()>& work) {
  constexpr std::size_t kRoom = 8192;
  auto* const shared =
      static_cast<std::uint8_t*>(mmap(nullptr, kRoom, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  const pid_t child = fork();
  if (child == 0) {
    const Data answer = work();
    *reinterpret_cast<std::size_t*>(shared) = answer.size();
    std::ranges::copy(answer, shared + 8);
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  SecretVector<std::uint8_t> answer(shared + 8, shared + 8 + *reinterpret_cast<std::size_t*>(shared));
  munmap(shared, kRoom);
  return answer;
}

// For a child. Little-endian.
bool read_number(const EVP_PKEY* key, const char* name, MutableBytes into) {
  BIGNUM* number = nullptr;
  return EVP_PKEY_get_bn_param(key, name, &number) &&
         BN_bn2lebinpad(number, into.data(), static_cast<int>(into.size())) > 0;
}

// Some of each secret number: as bytes in either order, and as a limb of the vector code.
std::vector<Needle> needles_of(EVP_PKEY* key) {
  const auto words = from_child([&] {
    std::vector<Needle> needles;
    for (const char* name : kSecretNames) {
      std::array<std::uint64_t, 32> word{};
      if (!read_number(key, name, {reinterpret_cast<std::uint8_t*>(word.data()), sizeof word})) continue;
      needles.push_back({~word[1], ~word[2]});
      needles.push_back({~__builtin_bswap64(word[2]), ~__builtin_bswap64(word[1])});
      needles.push_back({~((word[0] >> 52 | word[1] << 12) & ((1UL << 52) - 1)), ~0UL});
    }
    const Bytes bytes = bytes_of(std::span(needles));
    return Data(bytes.begin(), bytes.end());
  });
  std::vector<Needle> needles(words.size() / sizeof(Needle));
  std::memcpy(needles.data(), words.data(), words.size());
  return needles;
}

// A GPU's stand-ins are slow.
Key generated(const char* type, OSSL_LIB_CTX* library) {
  const std::size_t bits = route() == "cuda" || route() == "opencl" ? 1024 : 2048;
  return Key(type == std::string_view("EC") ? EVP_PKEY_Q_keygen(library, nullptr, type, "P-256")
                                            : EVP_PKEY_Q_keygen(library, nullptr, type, bits));
}

SecretVector<std::uint8_t> new_encoding(const char* type, const char* format = "DER") {
  return from_child([&] { return encoding_of(generated(type, reference_library()).get(), EVP_PKEY_KEYPAIR, format); });
}

Key decoded(const char* type) { return key_from(nullptr, new_encoding(type)); }
Key decoded_from_blob(const char* type) {
  return type == std::string_view("EC") ? decoded(type) : key_from(nullptr, new_encoding(type, "MSBLOB"), "MSBLOB");
}

// The numbers come in plain memory, as those of a JWK do.
Key imported(const char* type) {
  constexpr std::size_t kSize = 256;
  const bool is_ec = type == std::string_view("EC");
  std::vector<const char*> names(kSecretNames.begin() + (is_ec ? 0 : 1),
                                 is_ec ? kSecretNames.begin() + 1 : kSecretNames.end());
  if (!is_ec) names.insert(names.end(), {OSSL_PKEY_PARAM_RSA_N, OSSL_PKEY_PARAM_RSA_E});
  auto numbers = from_child([&] {
    const Key source = generated(type, reference_library());
    Data all(kSize * (names.size() + 1));
    for (std::size_t i = 0; i < names.size(); ++i)
      read_number(source.get(), names[i], std::span(all).subspan(kSize * i, kSize));
    EVP_PKEY_get_octet_string_param(source.get(), OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, &all[all.size() - kSize], kSize,
                                    nullptr);
    return all;
  });
  char group[] = "P-256";
  std::vector<OSSL_PARAM> given;
  given.reserve(names.size() + 3);
  for (const char* name : names) given.push_back(OSSL_PARAM_construct_BN(name, &numbers[kSize * given.size()], kSize));
  if (is_ec) {
    given.push_back(OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, &numbers[kSize], 65));
    given.push_back(OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, group, 0));
  }
  given.push_back(OSSL_PARAM_END);
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr));
  EVP_PKEY* key = nullptr;
  EVP_PKEY_fromdata_init(context.get());
  EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_KEYPAIR, given.data());
  return Key(key);
}

Key low_level(const char* type) {
  const auto der = from_child([&] {
    return encoding_of(generated(type, reference_library()).get(), EVP_PKEY_KEYPAIR, "DER", "type-specific");
  });
  const std::uint8_t* start = der.data();
  Key key(EVP_PKEY_new());
  if (type == std::string_view("EC")) {
    EVP_PKEY_assign_EC_KEY(key.get(), d2i_ECPrivateKey(nullptr, &start, static_cast<long>(der.size())));
  } else {
    EVP_PKEY_assign_RSA(key.get(), d2i_RSAPrivateKey(nullptr, &start, static_cast<long>(der.size())));
  }
  return key;
}

struct Way {
  const char* name;
  Key (*make)(const char* type);
  bool is_read = false;  // Each of OpenSSL's decoders that is tried frees its input unwiped, so the counts differ.
};

constexpr Way kWays[] = {
    {"generated", [](const char* type) { return generated(type, nullptr); }},
    {"decoded", decoded, true},
    {"decoded from a blob", decoded_from_blob, true},
    {"imported", imported},
    {"low-level", low_level},
    {"duplicated", [](const char* type) { return Key(EVP_PKEY_dup(imported(type).get())); }},
};

// Alone, from several jobs, and in an array. The last context is copied and never used.
void use(EVP_PKEY* key, bool has_convoy) {
  EXPECT_TRUE(verifies_sample(nullptr, key, sign_sample(nullptr, key)));
  OSSL_LIB_CTX* const library = OSSL_LIB_CTX_set0_default(nullptr);
  in_jobs(4, [&](std::size_t) { sign_sample(library, key); });
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(nullptr, key, nullptr));
  Data input(32, 1), output(256);
  std::size_t size = output.size();
  if (EVP_PKEY_is_a(key, "EC")) {
    EXPECT_TRUE(EVP_PKEY_derive_init(context.get()) == 1 && EVP_PKEY_derive_set_peer(context.get(), key) == 1 &&
                EVP_PKEY_derive(context.get(), output.data(), &size) == 1);
  } else {
    input.resize(EVP_PKEY_get_size(key));
    EXPECT_TRUE(EVP_PKEY_decrypt_init(context.get()) == 1 &&
                EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_NO_PADDING) == 1 &&
                EVP_PKEY_decrypt(context.get(), output.data(), &size, input.data(), input.size()) == 1);
  }
  if (has_convoy && EVP_PKEY_is_a(key, "RSA")) {
    const convoy_rsa_scheme scheme{CONVOY_RSA_PKCS1, "SHA256"};
    convoy_rsa_item item{key, input.data(), 32, output.data(), output.size()};
    convoy_status result = CONVOY_INTERNAL_ERROR;
    convoy_rsa_sign(&scheme, &item, 1, &result);
    EXPECT_EQ(result, CONVOY_OK);
  }
  EVP_PKEY_CTX_free(EVP_PKEY_CTX_dup(Owned<EVP_PKEY_CTX>(EVP_PKEY_CTX_new_from_pkey(nullptr, key, nullptr)).get()));
}

class Secrets : public testing::TestWithParam<KeyKind> {
 protected:
  // The needles of a key that has been used and freed.
  static std::vector<Needle> after_life(const Way& way, OSSL_LIB_CTX* library) {
    OSSL_LIB_CTX* const earlier = OSSL_LIB_CTX_set0_default(library);
    Key key = way.make(GetParam().name);
    std::vector<Needle> needles = needles_of(key.get());
    use(key.get(), library == convoy_library());
    key.reset();
    OSSL_LIB_CTX_set0_default(earlier);
    return needles;
  }
};

TEST_P(Secrets, AreFoundWhileTheirKeyLives) {
  const Key key = generated(GetParam().name, convoy_library());
  const std::vector<Needle> needles = needles_of(key.get());
  EXPECT_GT(search_memory(needles).at(0), 0U);
}

TEST_P(Secrets, OfAFreedKeyAreFoundOnlyIfTheyAreWithoutConvoy) {
  after_life(kWays[0], convoy_library());  // A driver may free a great deal as it starts.
  keep_freed_blocks();
  const Counted counted;
  for (const Way& way : kWays) {
    const std::vector<std::size_t> usual = search_memory(after_life(way, reference_library()));
    const std::vector<Needle> needles = after_life(way, convoy_library());
    std::vector<std::size_t> found;
    // A device wipes its copy soon after the key is freed.
    const auto is_no_worse = [&] {
      return std::ranges::equal(found = search_memory(needles), usual,
                                [&](auto ours, auto theirs) { return ours <= theirs || (way.is_read && theirs > 0); });
    };
    ASSERT_TRUE(eventually(is_no_worse)) << way.name << ": " << testing::PrintToString(found) << " against "
                                         << testing::PrintToString(usual);
  }
  const std::string operation = GetParam().signing;
  EXPECT_GE(counted[operation + "." + route(operation)], std::size(kWays));
}

INSTANTIATE_TEST_SUITE_P(Keys, Secrets, testing::ValuesIn(kKeyKinds), testing::PrintToStringParamName());

// The heap stays for the life of its process.
TEST(SecureHeapDeathTest, KeepsTheOnlyCopyOfASigningKeyBetweenCalls) {
  const auto sign_and_search = [] {
    CRYPTO_secure_malloc_init(1 << 20, 16);
    const Key key = generated("EC", convoy_library());
    const std::vector<Needle> needles = needles_of(key.get());
    keep_freed_blocks();
    const std::vector<std::size_t> before = search_memory(needles);
    const Counted counted;
    const auto sign = [&](std::size_t) { sign_sample(convoy_library(), key.get()); };
    sign(0);
    in_jobs(100, sign, 16);
    in_threads(100, sign, 8);
    const std::vector<std::size_t> after = search_memory(needles);
    std::cerr << testing::PrintToString(before) << " and then " << testing::PrintToString(after);
    _exit(before[0] > 0 && std::ranges::equal(after, before, std::less_equal()) && counted.offloaded("ecdsa_sign", 201)
              ? 0
              : 1);
  };
  if (route("ecdsa_sign") == "cpu") return;  // The default provider leaves what it will.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(sign_and_search(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace convoy::test
