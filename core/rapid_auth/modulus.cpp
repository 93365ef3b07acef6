#include "core/rapid_auth/modulus.h"

#include <stdexcept>

#include "core/rsa/cpu/code.h"

namespace convoy::rapid_auth {
namespace {

Owned<BIGNUM> number_from(Bytes big_endian) {
  Owned<BIGNUM> number(BN_bin2bn(big_endian.data(), static_cast<int>(big_endian.size()), nullptr));
  require(number != nullptr);
  return number;
}

}  // namespace

void require(bool has_succeeded) {
  if (!has_succeeded) throw std::runtime_error("an OpenSSL call failed in Rapid Authentication");
}

Modulus::Modulus(Bytes n) : n_(number_from(n)) {
  const Owned<BIGNUM> e(BN_new());
  require(e && BN_set_word(e.get(), kExponent));
  key_ = rsa::RsaKey::make_public({.n = n_.get(), .e = e.get()});
  require(key_ != nullptr);
}

void Modulus::reduce_var(MutableBytes out, Bytes value) const {
  const Owned<BN_CTX> context(BN_CTX_new());
  const auto number = number_from(value);
  require(context && BN_mod(number.get(), number.get(), n_.get(), context.get()) &&
          BN_bn2binpad(number.get(), out.data(), static_cast<int>(out.size())) > 0);
}

void Modulus::multiply(MutableBytes product, std::span<const Bytes> factors) const {
  engine::RequestBuffer request;
  if (!rsa::add_rsa_product(request, key_, factors)) throw std::logic_error("a factor is not below the modulus");
  rsa::compute_in_words(rsa::multiply_factors, request[0]);
  rsa::read_rsa_result(request[0], product);
}

bool Modulus::is_root(Bytes root, std::span<const Bytes> factors) const {
  engine::RequestBuffer request;
  if (!rsa::add_rsa_product_check(request, key_, root, factors)) return false;
  rsa::compute_in_words(rsa::check_products, request[0]);
  return rsa::rsa_product_matched(request[0]);
}

}  // namespace convoy::rapid_auth
