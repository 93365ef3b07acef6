#include "tools/bench/operations/crypto_mb.h"

#if CONVOY_HAS_CRYPTO_MB
#include <crypto_mb/cpu_features.h>
#include <crypto_mb/ec_nistp256.h>
#include <crypto_mb/rsa.h>
#include <openssl/rand.h>

#include <algorithm>
#include <memory>
#include <vector>

namespace convoy::tools::bench::crypto_mb {
namespace {

// A number in little-endian words, once for every lane.
struct Broadcast {
  explicit Broadcast(const Owned<BIGNUM>& number) {
    BN_bn2lebinpad(number.get(), reinterpret_cast<unsigned char*>(words), sizeof words);
    std::ranges::fill(lanes, words);
  }

  int64u words[kMostRsaBits / 64];
  const int64u* lanes[kLanes];
};

struct BareKey {
  explicit BareKey(const rsa::RsaSampleKey& key)
      : n(key.n), p(key.p), q(key.q), dp(key.dp), dq(key.dq), qinv(key.qinv) {}

  Broadcast n, p, q, dp, dq, qinv;
};

}  // namespace

bool runs_here() { return mbx_get_algo_info(MBX_ALGO_ECDSA_NIST_P256) == MBX_WIDTH_MB8; }

bool verify(const Lanes<const p256::P256Request>& requests) {
  const int8u *r[kLanes], *s[kLanes], *digest[kLanes];
  const int64u *x[kLanes], *y[kLanes];
  int64u words[kLanes][2][4];
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    const p256::P256Request& request = *requests[lane];
    r[lane] = request.r.data();
    s[lane] = request.s.data();
    digest[lane] = request.digest.data();
    std::ranges::reverse_copy(request.key_x, reinterpret_cast<int8u*>(words[lane][0]));
    std::ranges::reverse_copy(request.key_y, reinterpret_cast<int8u*>(words[lane][1]));
    x[lane] = words[lane][0];
    y[lane] = words[lane][1];
  }
  return mbx_nistp256_ecdsa_verify_mb8(r, s, digest, x, y, nullptr, nullptr) == MBX_STATUS_OK;
}

bool sign(const p256::P256Number& key, const Lanes<const p256::P256Number>& digests,
          std::array<p256::Signature, kLanes>& signatures) {
  int64u key_words[4], nonce_words[kLanes][4];
  std::ranges::reverse_copy(key, reinterpret_cast<int8u*>(key_words));
  if (RAND_priv_bytes(reinterpret_cast<int8u*>(nonce_words), sizeof nonce_words) != 1) return false;
  int8u *r[kLanes], *s[kLanes];
  const int8u* digest[kLanes];
  const int64u *keys[kLanes], *nonces[kLanes];
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    r[lane] = signatures[lane].r.data();
    s[lane] = signatures[lane].s.data();
    digest[lane] = digests[lane]->data();
    keys[lane] = key_words;
    nonces[lane] = nonce_words[lane];
  }
  return mbx_nistp256_ecdsa_sign_mb8(r, s, digest, nonces, keys, nullptr) == MBX_STATUS_OK;
}

RsaPower rsa_power(const rsa::RsaSampleKey& sample, rsa::RsaKind kind) {
  const int bits = BN_num_bits(sample.n.get());
  const bool is_private = kind == rsa::RsaKind::kPrivate;
  const mbx_RSA_Method* method = is_private ? mbx_RSA_private_crt_Method(bits) : mbx_RSA_pub65537_Method(bits);
  return [=, key = std::make_shared<BareKey>(sample), buffer = std::vector<int8u>(mbx_RSA_Method_BufSize(method))](
             const Lanes<const std::uint8_t>& in, const Lanes<std::uint8_t>& out) mutable {
    const mbx_status status =
        is_private ? mbx_rsa_private_crt_mb8(in.data(), out.data(), key->p.lanes, key->q.lanes, key->dp.lanes,
                                             key->dq.lanes, key->qinv.lanes, bits, method, buffer.data())
                   : mbx_rsa_public_mb8(in.data(), out.data(), key->n.lanes, bits, method, buffer.data());
    return status == MBX_STATUS_OK;
  };
}

}  // namespace convoy::tools::bench::crypto_mb
#endif
