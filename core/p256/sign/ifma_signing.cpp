// Signing's lanes on AVX-512 IFMA.
#ifdef __x86_64__

#include "core/p256/cpu/before_region.h"
#include "core/p256/sign/signing_lanes.h"
#include "core/p256/sign/workload.h"

CONVOY_BEGIN_IFMA
#include "core/base/ifma_lanes.h"
#include "core/p256/cpu/ifma_field.h"
#include "core/p256/sign/lanes_over.h"

namespace convoy::p256 {
template class LoneLanes<IfmaField<IfmaLanes>>;
template class BatchLanes<IfmaField<IfmaLanes>>;
}  // namespace convoy::p256
CONVOY_END_REGION

namespace convoy::p256 {

std::unique_ptr<const SigningLanes> ifma_signing_lanes(const Curve& curve, Spread spread, const PublicKey& point) {
  return signing_lanes_over<IfmaField<IfmaLanes>>(curve, spread, point);
}

}  // namespace convoy::p256

#endif
