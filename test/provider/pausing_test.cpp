// Which RSA signatures may pause their ASYNC job, under each value of `pause_jobs`.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <string_view>

#include "test/support/callers.h"
#include "test/support/data.h"
#include "test/support/libraries.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

std::string_view setting() {
  const char* value = std::getenv("CONVOY_PAUSE_JOBS");
  return value ? value : "auto";
}

Data starting_with(std::initializer_list<std::uint8_t> head, std::size_t size) {
  Data message(size, ' ');
  std::ranges::copy(head, message.begin());
  return message;
}

// The first byte comes alone, so that a DER header spans two parts.
Data sign(OSSL_LIB_CTX* library, EVP_PKEY* key, Bytes message) {
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
  Data signature(EVP_PKEY_get_size(key));
  std::size_t size = signature.size();
  EXPECT_TRUE(EVP_DigestSignInit_ex(context.get(), nullptr, "SHA256", library, nullptr, key, nullptr) == 1 &&
              EVP_DigestSignUpdate(context.get(), message.data(), 1) == 1 &&
              EVP_DigestSignUpdate(context.get(), &message[1], message.size() - 1) == 1 &&
              EVP_DigestSignFinal(context.get(), signature.data(), &size) == 1);
  return signature;
}

// A job whose answer came before it could pause still has its descriptor.
bool signing_pauses(Bytes message) {
  static EVP_PKEY* const key = EVP_PKEY_Q_keygen(reference_library(), nullptr, "RSA", std::size_t{1024});
  OSSL_LIB_CTX* library = convoy_library();
  const Counted counted;
  Data signature;
  Job job([&] { signature = sign(library, key, message); });
  const bool has_paused = !job.step() || job.descriptor() != -1;
  job.finish();
  EXPECT_EQ(signature, sign(reference_library(), key, message));
  EXPECT_TRUE(counted.offloaded("rsa_private", 1));
  return has_paused;
}

TEST(Pausing, CertificatePausesOnlyIfAllSignaturesMust) {
  // The last is too long for the provider to keep.
  for (const Data& sequence : {starting_with({0x30, 100}, 102), starting_with({0x30, 0x82, 2, 0}, 4 + 0x200),
                               starting_with({0x30, 0x83, 1, 0, 0}, 5 + 0x10000)}) {
    EXPECT_EQ(signing_pauses(sequence), setting() == "always") << sequence.size();
  }
}

TEST(Pausing, HandshakePausesUnlessNoSignatureMay) {
  // TLS 1.3 starts with spaces. TLS 1.2 starts with the client's random bytes, which may look like a tag.
  for (const Data& input : {starting_with({}, 130), starting_with({0x30, 97}, 100), starting_with({0x30, 0xff}, 100)}) {
    EXPECT_EQ(signing_pauses(input), setting() != "never") << int{input[1]};
  }
}

}  // namespace
}  // namespace convoy::test
