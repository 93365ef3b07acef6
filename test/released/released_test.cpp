// What users stored with a release still opens. Release 7c28dc1 made these samples: add to them, and never change them.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "convoy/convoy.h"
#include "core/base/owned.h"
#include "test/support/data.h"

namespace convoy::test {
namespace {

std::string sample_file(const std::string& name) { return std::getenv("RELEASED_SAMPLES") + ("/" + name); }

const std::uint8_t* bytes(const std::string& text) { return reinterpret_cast<const std::uint8_t*>(text.data()); }

// The first settings to be loaded are the process's, so every test runs under the sample's.
class Released : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(OSSL_LIB_CTX_load_config(library.get(), sample_file("settings.cnf").c_str())); }

  const Owned<OSSL_LIB_CTX> library{OSSL_LIB_CTX_new()};
  const nlohmann::json samples = nlohmann::json::parse(std::ifstream(sample_file("samples.json")));
};

TEST_F(Released, SettingsLoadAndAreObeyed) {
  EXPECT_TRUE(OSSL_PROVIDER_available(library.get(), "convoy"));
  std::uint64_t before = 0, after = 0;
  std::uint8_t block[16] = {};
  const convoy_estate_message message = {.key = block, .nonce = block, .tag = block};
  convoy_status status = CONVOY_NOT_DONE;
  convoy_counter("cpu_because.disabled", &before);
  convoy_estate_seal(CONVOY_ESTATE_TWEAES_128, &message, 1, &status);
  convoy_counter("cpu_because.disabled", &after);
  EXPECT_EQ(after, before + 1);
}

TEST_F(Released, CountersKeepTheirNames) {
  ASSERT_FALSE(samples["counters"].empty());
  for (const std::string name : samples["counters"]) {
    std::uint64_t value = 0;
    EXPECT_EQ(convoy_counter(name.c_str(), &value), CONVOY_OK) << name;
  }
}

TEST_F(Released, SealedMessagesOpen) {
  const nlohmann::json& sample = samples["estate"];
  const Data key = from_hex(sample["key"].get<std::string>()), nonce = from_hex(sample["nonce"].get<std::string>());
  const std::string aad = sample["aad"];
  ASSERT_EQ(sample["sealed"].size(), 3U);
  for (const nlohmann::json& sealed : sample["sealed"]) {
    Data text = from_hex(sealed["ciphertext"].get<std::string>()), tag = from_hex(sealed["tag"].get<std::string>());
    const convoy_estate_message message = {key.data(),  nonce.data(), bytes(aad),  aad.size(),
                                           text.data(), text.data(),  text.size(), tag.data()};
    convoy_status status = CONVOY_NOT_DONE;
    convoy_estate_open(static_cast<convoy_estate_variant>(sealed["variant"].get<int>()), &message, 1, &status);
    EXPECT_EQ(status, CONVOY_OK);
    EXPECT_EQ(std::string(text.begin(), text.end()), sample["plaintext"].get<std::string>());
  }
}

TEST_F(Released, RapidAuthenticationKeyVerifiesItsSignature) {
  const nlohmann::json& sample = samples["rapid_auth"];
  const Data stored = from_hex(sample["public_key"].get<std::string>());
  convoy_ra_public_key* key = nullptr;
  ASSERT_EQ(convoy_ra_public_key_import(stored.data(), stored.size(), &key), CONVOY_OK);
  const std::string first = sample["fields"][0], second = sample["fields"][1];
  const convoy_ra_value fields[] = {{bytes(first), first.size()}, {bytes(second), second.size()}};
  Data signature = from_hex(sample["signature"].get<std::string>());
  const convoy_ra_message message = {fields, 2, signature.data(), signature.size()};
  EXPECT_EQ(convoy_ra_verify(key, &message), CONVOY_OK);
  signature[0] ^= 1;
  EXPECT_EQ(convoy_ra_verify(key, &message), CONVOY_BAD_SIGNATURE);
  convoy_ra_public_key_free(key);
}

}  // namespace
}  // namespace convoy::test
