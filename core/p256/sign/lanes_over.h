// SigningLanes over any field whose lanes can look values up.
#pragma once

#include <memory>

#include "core/p256/sign/batch.h"
#include "core/p256/sign/lone.h"

namespace convoy::p256 {

template <class Field>
std::unique_ptr<const SigningLanes> signing_lanes_over(const Curve& curve, Spread spread, const PublicKey& point) {
  if (spread == Spread::kLone) return std::unique_ptr<const SigningLanes>(new LoneLanes<Field>(curve, point));
  return std::unique_ptr<const SigningLanes>(new BatchLanes<Field>(curve, point));
}

}  // namespace convoy::p256
