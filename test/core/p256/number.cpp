#include "test/core/p256/number.h"

#include <openssl/err.h>
#include <openssl/obj_mac.h>

#include <cstdlib>
#include <stdexcept>

namespace convoy::test {
namespace {

void require(bool success) {
  if (!success) throw std::logic_error("a BIGNUM operation failed");
}

BN_CTX* context() {
  thread_local const Owned<BN_CTX> context(BN_CTX_new());
  return context.get();
}

const EC_GROUP* group() {
  static const Owned<EC_GROUP> group(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1));
  return group.get();
}

std::optional<CurvePoint> coordinates(const EC_POINT* point) {
  if (EC_POINT_is_at_infinity(group(), point)) return std::nullopt;
  CurvePoint out;
  require(EC_POINT_get_affine_coordinates(group(), point, out.x.get(), out.y.get(), context()));
  return out;
}

// The Number that a BIGNUM function writes to its first argument.
template <class Function, class... Arguments>
Number result_of(Function function, Arguments... arguments) {
  Number out;
  require(function(out.get(), arguments...));
  return out;
}

}  // namespace

Number::Number(std::int64_t value) {
  require(BN_set_word(get(), std::abs(value)));
  BN_set_negative(get(), value < 0);
}

Number::Number(Bytes big_endian) { require(BN_bin2bn(big_endian.data(), static_cast<int>(big_endian.size()), get())); }

Number Number::from_hex(const char* hex) { return Number(test::from_hex(hex)); }
Number Number::power_of_two(int exponent) { return result_of(BN_set_bit, exponent); }
Number Number::random_below(Random& random, const Number& limit) { return Number(random_data(random, 40)) % limit; }

p256::P256Number Number::bytes() const {
  p256::P256Number out;
  require(!BN_is_negative(get()) && BN_bn2binpad(get(), out.data(), static_cast<int>(out.size())) > 0);
  return out;
}

std::string Number::hex() const { return to_hex(bytes()); }

Number Number::inverse(const Number& modulus) const {
  return result_of(BN_mod_inverse, (*this % modulus).get(), modulus.get(), context());
}

Number Number::power(const Number& exponent, const Number& modulus) const {
  return result_of(BN_mod_exp, get(), exponent.get(), modulus.get(), context());
}

Number operator+(const Number& a, const Number& b) { return result_of(BN_add, a.get(), b.get()); }
Number operator-(const Number& a, const Number& b) { return result_of(BN_sub, a.get(), b.get()); }
Number operator*(const Number& a, const Number& b) { return result_of(BN_mul, a.get(), b.get(), context()); }
Number operator/(const Number& a, const Number& b) { return result_of(BN_div, nullptr, a.get(), b.get(), context()); }
Number operator%(const Number& a, const Number& modulus) {
  return result_of(BN_nnmod, a.get(), modulus.get(), context());
}

const Number& curve_prime() {
  static const Number prime = result_of(BN_copy, EC_GROUP_get0_field(group()));
  return prime;
}

const Number& curve_order() {
  static const Number order = result_of(BN_copy, EC_GROUP_get0_order(group()));
  return order;
}

std::optional<CurvePoint> curve_sum(const Number& a, const Number& b, const CurvePoint& point) {
  const Owned<EC_POINT> term(EC_POINT_new(group()));
  const Owned<EC_POINT> sum(EC_POINT_new(group()));
  require(EC_POINT_set_affine_coordinates(group(), term.get(), point.x.get(), point.y.get(), context()));
  require(
      EC_POINT_mul(group(), sum.get(), (a % curve_order()).get(), term.get(), (b % curve_order()).get(), context()));
  return coordinates(sum.get());
}

CurvePoint generator_times(const Number& scalar) {
  const Owned<EC_POINT> product(EC_POINT_new(group()));
  require(EC_POINT_mul(group(), product.get(), (scalar % curve_order()).get(), nullptr, nullptr, context()));
  return coordinates(product.get()).value();
}

std::optional<CurvePoint> curve_point_at(const Number& x, bool odd_y) {
  const Owned<EC_POINT> point(EC_POINT_new(group()));
  if (EC_POINT_set_compressed_coordinates(group(), point.get(), x.get(), odd_y, context())) {
    return coordinates(point.get());
  }
  ERR_clear_error();
  return std::nullopt;
}

}  // namespace convoy::test
