// Makes signatures backwards, from the two scalars that a verifier will compute: u1 = digest / s and u2 = r / s.
#pragma once

#include <string>

#include "core/p256/cpu/numbers.h"
#include "test/core/p256/cases.h"
#include "test/core/p256/number.h"

namespace convoy::test {

inline p256::U256 words_of(const Number& a) { return p256::number_of(a.bytes()); }

inline Number random_scalar(Random& random) { return Number::random_below(random, curve_order() - 1) + 1; }

inline p256::P256Request request_of(const Number& digest, const Number& r, const Number& s, const CurvePoint& key) {
  return {digest.bytes(), r.bytes(), s.bytes(), key.x.bytes(), key.y.bytes(), p256::P256KeyForm::kUncompressed};
}

// The request with this r that leads to these scalars.
inline p256::P256Request request_for(const Number& u1, const Number& u2, const Number& r, const CurvePoint& key) {
  const Number s = r * u2.inverse(curve_order()) % curve_order();
  return request_of(u1 * s % curve_order(), r, s, key);
}

// A valid signature with these scalars, unless their sum is the point at infinity, which no signature can match.
inline P256Case case_for(const std::string& name, const Number& u1, const Number& u2, const CurvePoint& key) {
  const auto sum = curve_sum(u1, u2, key);
  return {name, request_for(u1, u2, (sum ? sum->x : key.x) % curve_order(), key),
          sum ? p256::P256Verdict::kValid : p256::P256Verdict::kInvalidSignature};
}

// The same case with its key compressed, and with rubbish where y was.
inline P256Case compressed(P256Case original) {
  using enum p256::P256KeyForm;
  if (original.request.key_form != kUncompressed) return original;
  original.name += ", compressed";
  original.request.key_form = original.request.key_y.back() & 1 ? kCompressedOdd : kCompressedEven;
  original.request.key_y.fill(0xFF);
  return original;
}

}  // namespace convoy::test
