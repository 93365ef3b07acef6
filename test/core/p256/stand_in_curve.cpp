// The source of the curve on AVX-512 IFMA, compiled for any processor.
#include "core/p256/cpu/curve_over.h"
#include "core/p256/cpu/ifma_field.h"
#include "test/support/ifma_stand_in.h"

namespace convoy::test {

const p256::Curve& p256_stand_in_curve() {
  static constexpr p256::CurveOver<p256::IfmaField<IfmaStandIn>> kCurve;
  return kCurve;
}

}  // namespace convoy::test
