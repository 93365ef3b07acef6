// Signing's lanes on AVX2.
#ifdef __x86_64__

#include "core/p256/cpu/before_region.h"
#include "core/p256/sign/signing_lanes.h"
#include "core/p256/sign/workload.h"

CONVOY_BEGIN_AVX2
#include "core/p256/cpu/avx2_field.h"
#include "core/p256/sign/lanes_over.h"

namespace convoy::p256 {
template class LoneLanes<Avx2Field>;
template class BatchLanes<Avx2Field>;
}  // namespace convoy::p256
CONVOY_END_REGION

namespace convoy::p256 {

std::unique_ptr<const SigningLanes> avx2_signing_lanes(const Curve& curve, Spread spread, const PublicKey& point) {
  return signing_lanes_over<Avx2Field>(curve, spread, point);
}

}  // namespace convoy::p256

#endif
