#include "core/rapid_auth/modulus.h"

#include <stdexcept>

namespace convoy::rapid_auth {

void require(bool has_succeeded) {
  if (!has_succeeded) throw std::runtime_error("an OpenSSL call failed in Rapid Authentication");
}

Owned<BIGNUM> number_from(Bytes big_endian) {
  Owned<BIGNUM> number(BN_bin2bn(big_endian.data(), static_cast<int>(big_endian.size()), nullptr));
  require(number != nullptr);
  return number;
}

void write_number(MutableBytes out, const BIGNUM& number) {
  require(BN_bn2binpad(&number, out.data(), static_cast<int>(out.size())) > 0);
}

Modulus::Modulus(Bytes n) : size_(n.size()), n_(number_from(n)) {
  const Owned<BN_CTX> context(BN_CTX_new());
  require(context && montgomery_ && BN_MONT_CTX_set(montgomery_.get(), n_.get(), context.get()));
}

Modulus::Workspace::Workspace(const Modulus& modulus) : modulus_(modulus) { require(context_ != nullptr); }

void Modulus::Workspace::reduce(MutableBytes out, Bytes value) {
  const auto number = number_from(value);
  require(BN_mod(number.get(), number.get(), &modulus_.n(), context_.get()));
  write_number(out, *number);
}

void Modulus::Workspace::scale(BIGNUM& value) {
  require(BN_to_montgomery(&value, &value, modulus_.montgomery_.get(), context_.get()));
}

void Modulus::Workspace::multiply(BIGNUM& product, const BIGNUM& factor) {
  require(BN_mod_mul_montgomery(&product, &product, &factor, modulus_.montgomery_.get(), context_.get()));
}

// e = 2^16 + 1. Squaring keeps the factor R, and the last multiplication removes it.
bool Modulus::Workspace::is_root(Bytes root, const BIGNUM& power) {
  static_assert(kExponent == (1 << 16) + 1);
  const auto raised = number_from(root);
  scale(*raised);
  for (int i = 0; i < 16; ++i) multiply(*raised, *raised);
  multiply(*raised, *number_from(root));
  return BN_cmp(raised.get(), &power) == 0;
}

}  // namespace convoy::rapid_auth
