// The curve on AVX-512 IFMA.
#ifdef __x86_64__

#include "core/p256/cpu/before_region.h"

CONVOY_BEGIN_IFMA
#include "core/base/ifma_lanes.h"
#include "core/p256/cpu/curve_over.h"
#include "core/p256/cpu/ifma_field.h"

template class convoy::p256::CurveOver<convoy::p256::IfmaField<convoy::IfmaLanes>>;
CONVOY_END_REGION

const convoy::p256::Curve& convoy::p256::ifma_curve() {
  static constexpr CurveOver<IfmaField<IfmaLanes>> kCurve;
  return kCurve;
}

#endif
