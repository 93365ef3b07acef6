// DER signatures and SEC 1 points, against OpenSSL's parsers.
#include <openssl/err.h>
#include <openssl/obj_mac.h>

#include <algorithm>

#include "core/base/owned.h"
#include "core/p256/encoding.h"
#include "test/fuzz/fuzz.h"

namespace convoy::test {
namespace {

using Encoding = std::vector<std::uint8_t>;

bool is_number(const p256::P256Number& ours, const BIGNUM* theirs) {
  p256::P256Number bytes{};
  return BN_bn2binpad(theirs, bytes.data(), sizeof bytes) > 0 && bytes == ours;
}

// ECDSA_verify takes a signature only if encoding it again gives the same bytes.
void compare_signature(Bytes der) {
  const std::uint8_t* next = der.data();
  const Owned<ECDSA_SIG> theirs(d2i_ECDSA_SIG(nullptr, &next, static_cast<long>(der.size())));
  Encoding again(theirs ? std::max(i2d_ECDSA_SIG(theirs.get(), nullptr), 0) : 0);
  if (std::uint8_t* end = again.data()) i2d_ECDSA_SIG(theirs.get(), &end);
  const bool is_taken = theirs && std::ranges::equal(again, der) &&
                        BN_num_bits(ECDSA_SIG_get0_r(theirs.get())) <= 256 &&
                        BN_num_bits(ECDSA_SIG_get0_s(theirs.get())) <= 256;

  p256::P256Request ours{};
  check(p256::read_der_signature(ours, der) == is_taken, "the same signatures are taken");
  if (!is_taken) return;
  check(is_number(ours.r, ECDSA_SIG_get0_r(theirs.get())) && is_number(ours.s, ECDSA_SIG_get0_s(theirs.get())),
        "r and s are the same");
}

const EC_GROUP* curve() {
  static const Owned<EC_GROUP> group(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1));
  return group.get();
}

// Ours checks only the form, and leaves the hybrid form and the point at infinity to OpenSSL.
void compare_point(Bytes encoded) {
  const Owned<EC_POINT> theirs(EC_POINT_new(curve()));
  const bool is_point = EC_POINT_oct2point(curve(), theirs.get(), encoded.data(), encoded.size(), nullptr) == 1;
  p256::P256Request ours{};
  if (!p256::read_public_key(ours, encoded)) {
    return check(!is_point || encoded[0] == 0 || encoded[0] >= POINT_CONVERSION_HYBRID, "every usual point is taken");
  }
  Encoding again = {static_cast<std::uint8_t>(ours.key_form)};
  again.insert(again.end(), ours.key_x.begin(), ours.key_x.end());
  if (again[0] == POINT_CONVERSION_UNCOMPRESSED) again.insert(again.end(), ours.key_y.begin(), ours.key_y.end());
  check(std::ranges::equal(again, encoded) && again[0] >= 2 && again[0] <= 4, "a point is read whole");
}

Encoding nearly_a_point(Input& input) {
  Encoding point(65);
  const auto form = input.choice(std::array{POINT_CONVERSION_COMPRESSED, POINT_CONVERSION_UNCOMPRESSED});
  point.resize(
      EC_POINT_point2oct(curve(), EC_GROUP_get0_generator(curve()), form, point.data(), point.size(), nullptr));
  input.spoil(point);
  return point;
}

Encoding nearly_a_signature(Input& input) {
  Encoding der = {0x30, 0};
  for (int i = 0; i < 2; ++i) {
    const std::uint8_t size = input.byte() % 36;
    der.insert(der.end(), {0x02, size});
    for (std::size_t place = 0; place < size; ++place) der.push_back(input.byte());
  }
  der[1] = static_cast<std::uint8_t>(der.size() - 2);
  input.spoil(der);
  return Encoding(der.begin(), der.end());  // With no spare room, so that ASan sees a read past the end.
}

}  // namespace

void fuzz(Input input) {
  switch (input.byte() % 8) {
    case 0:
      compare_point(input.rest());
      break;
    case 1:
      compare_point(nearly_a_point(input));
      break;
    case 2:
      compare_signature(input.rest());
      break;
    default:
      compare_signature(nearly_a_signature(input));
  }
  ERR_clear_error();
}

}  // namespace convoy::test
