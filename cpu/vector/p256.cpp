#include "cpu/vector/p256.h"

#include "workloads/p256.h"

namespace convoy::vector {
namespace {

using workloads::P256Verdict;

void settle(batch::Item& item, P256Verdict verdict) {
  item.result_as<workloads::P256Result>().verdict = verdict;
  item.declined = verdict != P256Verdict::kValid;
}

}  // namespace

void P256Verifier::run(std::span<batch::Item> items) {
  verifications_.clear();
  owners_.clear();
  for (batch::Item& item : items) {
    const auto& request = item.request_as<workloads::P256Request>();
    if (const auto key = keys_.point_of(request)) {
      verifications_.push_back({&request, *key});
      owners_.push_back(&item);
    } else {
      settle(item, P256Verdict::kInvalidKey);
    }
  }
  verify(verifications_);
  for (std::size_t i = 0; i < owners_.size(); ++i) {
    settle(*owners_[i], verifications_[i].is_accepted ? P256Verdict::kValid : P256Verdict::kInvalidSignature);
  }
}

}  // namespace convoy::vector
