#include "examples/roadside/traffic.h"

#include <openssl/core_names.h>
#include <openssl/rand.h>

#include <algorithm>
#include <stdexcept>

#include "core/base/owned.h"

namespace roadside {
namespace {

using convoy::Owned;

// Typical of a basic safety message and of a vehicle's certificate.
constexpr int kBeaconBytes = 200;
constexpr int kCertificateBytes = 100;
constexpr std::size_t kBeaconsPerSecond = 10;

void require(bool succeeded, const std::string& what) {
  if (!succeeded) throw std::runtime_error("OpenSSL cannot " + what);
}

Data random_data(int size) {
  Data data(size);
  require(RAND_bytes(data.data(), size) == 1, "make random data");
  return data;
}

Data compressed_point(EVP_PKEY* key) {
  std::array<std::uint8_t, 65> point{};
  require(EVP_PKEY_get_octet_string_param(key, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, point.data(), point.size(), nullptr),
          "export a key");
  point.front() = 2 + point.back() % 2;
  return {point.begin(), point.begin() + 33};
}

Signature sign(EVP_PKEY_CTX* signer, const Digest& digest) {
  std::array<std::uint8_t, 72> der{};
  std::size_t size = der.size();
  require(EVP_PKEY_sign(signer, der.data(), &size, digest.data(), digest.size()) == 1, "sign");
  const std::uint8_t* cursor = der.data();
  const Owned<ECDSA_SIG> parts(d2i_ECDSA_SIG(nullptr, &cursor, static_cast<long>(size)));
  require(parts != nullptr, "read its own signature");
  Signature raw;
  BN_bn2binpad(ECDSA_SIG_get0_r(parts.get()), raw.data(), 32);
  BN_bn2binpad(ECDSA_SIG_get0_s(parts.get()), raw.data() + 32, 32);
  return raw;
}

}  // namespace

Digest sha256(std::span<const std::uint8_t> data) {
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  Digest digest;
  require(algorithm && EVP_Digest(data.data(), data.size(), digest.data(), nullptr, algorithm, nullptr), "hash");
  return digest;
}

Digest digest_of(const Message& message, const Signer& signer) {
  std::array<std::uint8_t, 64> hashes{};
  std::ranges::copy(signer.certificate_hash, std::ranges::copy(sha256(message.to_be_signed), hashes.begin()).out);
  return sha256(hashes);
}

Traffic simulate(std::size_t vehicles) {
  Traffic traffic;
  for (std::size_t vehicle = 0; vehicle < vehicles; ++vehicle) {
    const Owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
    const Owned<EVP_PKEY_CTX> context(key ? EVP_PKEY_CTX_new_from_pkey(nullptr, key.get(), nullptr) : nullptr);
    require(context && EVP_PKEY_sign_init(context.get()) == 1, "make a key");
    traffic.signers.push_back({sha256(random_data(kCertificateBytes)), compressed_point(key.get())});
    for (std::size_t number = 0; number < kBeaconsPerSecond; ++number) {
      Message beacon{vehicle, number, random_data(kBeaconBytes)};
      beacon.signature = sign(context.get(), digest_of(beacon, traffic.signers.back()));
      traffic.messages.push_back(std::move(beacon));
    }
  }
  return traffic;
}

}  // namespace roadside
