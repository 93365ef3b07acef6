// The source of signing on AVX-512 IFMA, compiled for any processor.
#include "core/p256/cpu/ifma_field.h"
#include "core/p256/sign/lanes_over.h"
#include "test/core/p256/sign/variants.h"
#include "test/support/ifma_stand_in.h"

namespace convoy::test {

std::unique_ptr<const p256::SigningLanes> stand_in_signing_lanes(const p256::Curve& curve, p256::Spread spread,
                                                                 const p256::PublicKey& point) {
  return p256::signing_lanes_over<p256::IfmaField<IfmaStandIn>>(curve, spread, point);
}

}  // namespace convoy::test
