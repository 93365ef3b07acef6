// The curve in 64-bit words.
#include "core/p256/cpu/curve_over.h"
#include "core/p256/cpu/word_field.h"

namespace convoy::p256 {

const Curve& word_curve() {
  static constexpr CurveOver<WordField> kCurve;
  return kCurve;
}

}  // namespace convoy::p256
