#include "core/rsa/cpu/code.h"

#include <stdexcept>

#include "core/base/lasting.h"
#include "core/rsa/cpu/traces.h"
#include "core/rsa/samples.h"
#include "core/rsa/workload.h"

namespace convoy::rsa {
namespace {

using engine::Item;

std::span<Item> group_at(std::span<Item> items, std::size_t first) {
  return items.subspan(first, std::min(kLanes, items.size() - first));
}

void decline_or_throw(Item& failed) {
  const Limbs operands = rsa_operands(failed);
  const std::size_t length = operands.size() / 2;
  if (!rsa_key_of(failed).is_to_blame(operands.first(length), operands.last(length))) {
    throw std::runtime_error("a private RSA result failed its check");
  }
  failed.declined = true;
}

// The known answers all have one exponent. Here each lane has its own, and raises 2 to it without reaching n.
void check_mixed_exponents(const engine::VectorCode& code) {
  constexpr std::size_t kBits = kRsaClassBits.front();
  constexpr PerLane<std::size_t> kExponents = {1, 3, 6, 1001};
  constexpr std::uint8_t kTwo[] = {2};
  const Owned<BIGNUM> n = rsa_sample_number(kBits, 0), e(BN_new());
  engine::RequestBuffer requests;
  for (const std::size_t exponent : kExponents) {
    if (!e || !BN_set_word(e.get(), exponent)) throw std::bad_alloc();
    add_rsa_public(requests, RsaKey::make_public({n.get(), e.get()}), kTwo);
  }
  PerLane<Item> items;
  for (std::size_t lane = 0; lane < kLanes; ++lane) items[lane] = requests[lane];
  code.run(*RsaWorkload::of(RsaKind::kPublic, kBits), items);
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    number::Number<kBits / 64> power{};
    power[kExponents[lane] / 64] = number::Word{1} << kExponents[lane] % 64;
    if (!std::ranges::equal(items[lane].result, bytes_of(number::Words(power)))) {
      throw std::runtime_error("a wrong answer under mixed RSA exponents");
    }
  }
}

}  // namespace

std::vector<engine::VectorCode::Speed> Code::speeds(const engine::Workload& workload) const {
  const RsaWorkload* rsa = RsaWorkload::from(workload);
  // Private requests are checked kLanes at a time. Public ones are short enough for the scratch space to count.
  if (rsa && rsa->kind() == RsaKind::kPrivate) return {{PrivateOperation::kSideBySide, 1.6}, {kLanes, 1.8}};
  if (rsa && rsa->kind() == RsaKind::kPublic) return {{kLanes, 1.6}, {4 * kLanes, 1.8}};
  return {};
}

void Code::run(const engine::Workload& workload, std::span<Item> items) const {
  const RsaWorkload& rsa = *RsaWorkload::from(workload);
  const TraceWiper wiper;
  if (rsa.kind() == RsaKind::kPrivate) return run_private(rsa.class_bits(), items, nullptr);
  run_public(rsa.class_bits(), items);
}

void Code::self_test(const engine::Workload& workload) const {
  VectorCode::self_test(workload);
  check_mixed_exponents(*this);
}

void Code::run_public(std::size_t class_bits, std::span<Item> items) const {
  PublicOperation operation(multiplier_, class_bits);
  for (std::size_t first = 0; first < items.size(); first += kLanes) operation.run(group_at(items, first));
}

void Code::run_private(std::size_t class_bits, std::span<Item> items, Exponentiator* exponentiator) const {
  const auto operation = std::make_unique<PrivateOperation>(multiplier_, class_bits);  // It would fill 2 KB of stack.
  for (std::size_t first = 0; first < items.size(); first += kLanes) {
    const std::span<Item> group = group_at(items, first);
    const number::Word failures = operation->run(group, exponentiator);
    for (std::size_t i = 0; i < group.size(); ++i) {
      if ((failures >> i & 1) == 0) continue;
      if (!exponentiator || operation->run(group.subspan(i, 1)) != 0) decline_or_throw(group[i]);
    }
  }
}

const engine::VectorCode* avx2_code() {
  static Lasting<Code> code;
  const Multiplier* multiplier = avx2_multiplier();
  return multiplier ? &code.get([&] { return Code(*multiplier); }) : nullptr;
}

}  // namespace convoy::rsa
