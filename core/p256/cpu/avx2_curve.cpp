// The curve on AVX2.
#ifdef __x86_64__

#include "core/p256/cpu/before_region.h"

CONVOY_BEGIN_AVX2
#include "core/p256/cpu/avx2_field.h"
#include "core/p256/cpu/curve_over.h"

template class convoy::p256::CurveOver<convoy::p256::Avx2Field>;
CONVOY_END_REGION

const convoy::p256::Curve& convoy::p256::avx2_curve() {
  static constexpr CurveOver<Avx2Field> kCurve;
  return kCurve;
}

#endif
