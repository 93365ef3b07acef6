// The curve in 64-bit words.
#include "cpu/p256/curve_over.h"
#include "cpu/p256/word_field.h"

namespace convoy::cpu::p256 {

const Curve& word_curve() {
  static constexpr CurveOver<WordField> kCurve;
  return kCurve;
}

}  // namespace convoy::cpu::p256
