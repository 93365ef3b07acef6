#include "core/p256/cpu/keys.h"

#include "core/p256/cpu/word_field.h"

namespace convoy::p256 {
namespace {

constexpr WordElement kRSquared = {power_of_two(2 * WordField::kRadixBits, kP)};

// These numbers are not in Montgomery's form.
WordElement plain_product(const WordElement& a, const WordElement& b) { return a * kRSquared * b; }

bool needs_root(const P256Request& request) {
  return (request.key_form == P256KeyForm::kCompressedEven || request.key_form == P256KeyForm::kCompressedOdd) &&
         number::is_below(number_of(request.key_x), kP);
}

bool is_on_curve(const PublicKey& key) {
  const U256 x = number_of(key.x), y = number_of(key.y);
  return number::is_below(x, kP) && number::is_below(y, kP) && plain_product({y}, {y}).words == y_squared_at(x);
}

}  // namespace

U256 y_squared_at(const U256& x) {
  const WordElement plain = {x}, scaled = plain * kRSquared;
  return ((scaled * plain - WordElement{{3}}) * scaled + WordElement{kB}).words;
}

std::vector<std::optional<PublicKey>> decode_keys(const Curve& curve, Requests requests) {
  std::vector<U256> roots;
  for (const P256Request* request : requests) {
    if (needs_root(*request)) roots.push_back(y_squared_at(number_of(request->key_x)));
  }
  curve.take_square_roots(roots);

  std::vector<std::optional<PublicKey>> keys;
  keys.reserve(requests.size());
  auto root = roots.begin();
  for (const P256Request* request : requests) {
    PublicKey key = {request->key_x, request->key_y};
    if (needs_root(*request)) {
      U256 y = *root++;
      if (((y[0] & 1) != 0) != has_odd_y(*request)) number::subtract_mod(y, U256{}, y, kP);
      number::to_big_endian(key.y, y);
    }
    keys.push_back(has_key(*request, key) && is_on_curve(key) ? std::optional(key) : std::nullopt);
  }
  return keys;
}

}  // namespace convoy::p256
