#include "test/provider/applications/token.h"

namespace {

Token token;

int sign_rsa(int size, const unsigned char* from, unsigned char* to, RSA* key, int padding) {
  ++token.signatures;
  return RSA_meth_get_priv_enc(RSA_PKCS1_OpenSSL())(size, from, to, token.rsa ? token.rsa : key, padding);
}

ECDSA_SIG* sign_ec(const unsigned char* digest, int size, const BIGNUM* k, const BIGNUM* r, EC_KEY* key) {
  ++token.signatures;
  decltype(&sign_ec) by_openssl = nullptr;
  EC_KEY_METHOD_get_sign(EC_KEY_OpenSSL(), nullptr, nullptr, &by_openssl);
  return by_openssl(digest, size, k, r, token.ec ? token.ec : key);
}

}  // namespace

Token* open_token() {
  RSA_METHOD* const rsa = RSA_meth_dup(RSA_PKCS1_OpenSSL());
  RSA_meth_set_priv_enc(rsa, sign_rsa);
  EC_KEY_METHOD* const ec = EC_KEY_METHOD_new(EC_KEY_OpenSSL());
  int (*sign_der)(int, const unsigned char*, int, unsigned char*, unsigned*, const BIGNUM*, const BIGNUM*, EC_KEY*) =
      nullptr;
  int (*set_up)(EC_KEY*, BN_CTX*, BIGNUM**, BIGNUM**) = nullptr;
  EC_KEY_METHOD_get_sign(ec, &sign_der, &set_up, nullptr);
  EC_KEY_METHOD_set_sign(ec, sign_der, set_up, sign_ec);
  token = {rsa, ec};
  return &token;
}
