#include "cpu/vector/p256.h"

#include "workloads/p256/workload.h"

namespace convoy::vector {
namespace {

using workloads::P256Verdict;

constexpr Number<4> kOrder = {0xF3B9CAC2FC632551, 0xBCE6FAADA7179E84, 0xFFFFFFFFFFFFFFFF, 0xFFFFFFFF00000000};

// If r / s = -2, the last addition for the key's multiple has equal points. crypto_mb sometimes takes their sum for
// infinity, and then accepts a forgery. No honest signer meets this case.
bool may_be_wrongly_accepted(const workloads::P256Request& request) {
  const Number<4> s = number_of(request.s);
  return number_of(request.r) == difference(difference({}, s, kOrder), s, kOrder);
}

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
    const bool is_valid = verifications_[i].is_accepted && !may_be_wrongly_accepted(*verifications_[i].request);
    settle(*owners_[i], is_valid ? P256Verdict::kValid : P256Verdict::kInvalidSignature);
  }
}

}  // namespace convoy::vector
