#include "cpu/vector/p256.h"

#include "workloads/p256.h"

namespace convoy::vector {
namespace {

using workloads::P256Verdict;

constexpr Number<4> kOrder = {0xF3B9CAC2FC632551, 0xBCE6FAADA7179E84, 0xFFFFFFFFFFFFFFFF, 0xFFFFFFFF00000000};
constexpr Number<4> kPrimeLessOrder = {0x0C46353D039CDAAE, 0x4319055358E8617B, 0, 0};

// crypto_mb sometimes holds 0 as p, and fails to see that it is 0. That can let a forgery through in two cases, which
// no honest signer meets. If r / s = -2, the last addition for the key's multiple has equal points, and may give
// infinity. And a sum at infinity may end with x = p, which matches r = p - n.
bool may_be_wrongly_accepted(const workloads::P256Request& request) {
  const Number<4> r = number_of(request.r), s = number_of(request.s);
  return r == difference(difference({}, s, kOrder), s, kOrder) || r == kPrimeLessOrder;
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
