#include "core/p256/sign/signer.h"

#include <algorithm>
#include <stdexcept>

#include "core/p256/cpu/keys.h"
#include "core/p256/sign/signatures.h"

namespace convoy::p256 {
namespace {

template <const Curve& kCurve(), MakeSigningLanes& kMake>
VectorCodes lasting_signers() {
  static Lasting<Signer> lone, batch;
  return {&lone.get([] { return Signer(kCurve(), kMake, Spread::kLone); }),
          &batch.get([] { return Signer(kCurve(), kMake, Spread::kBatch); })};
}

}  // namespace

std::vector<engine::VectorCode::Speed> Signer::speeds(const engine::Workload& workload) const {
  if (&workload != &p256_sign()) return {};
  const bool is_wide = curve_.lanes() == 8;
  if (spread_ == Spread::kLone) return {{1, is_wide ? 4.0 : 3.0}};
  if (is_wide) return {{8, 12}, {16, 14}, {32, 16}, {64, 18}};
  return {{4, 4.5}, {8, 5.5}, {16, 6.5}, {32, 7.5}};
}

std::size_t Signer::start_up_cost(const engine::Workload& /*workload*/) const {
  return spread_ == Spread::kLone ? 16 : 48;
}

void Signer::run(const engine::Workload& /*workload*/, std::span<engine::Item> items) const {
  while (!items.empty()) {
    const auto some = items.first(std::min(items.size(), lanes().capacity()));
    sign(lanes(), some);
    items = items.subspan(some.size());
  }
}

// A full batch takes every step that a smaller one does.
void Signer::self_test(const engine::Workload& workload) const {
  const std::size_t known = workload.known_answer_count();
  engine::RequestBuffer requests;
  std::vector<engine::Item> items(std::max(known, lanes().capacity()));
  for (std::size_t i = 0; i < items.size(); ++i) workload.add_known_request(i % known, requests);
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = requests[i];
  run(workload, items);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (!workload.is_known_answer(i % known, items[i])) {
      throw std::runtime_error("wrong answer in the self-test of P-256 signing on " + name());
    }
  }
}

const SigningLanes& Signer::lanes() const {
  return *lanes_.get([&] { return make_(curve_, spread_, kGenerator); });
}

VectorCodes signers([[maybe_unused]] InstructionSet set) {
#ifdef __x86_64__
  if (set == InstructionSet::kIfma) return lasting_signers<ifma_curve, ifma_signing_lanes>();
  if (set == InstructionSet::kAvx2) return lasting_signers<avx2_curve, avx2_signing_lanes>();
#endif
  return {};
}

}  // namespace convoy::p256
