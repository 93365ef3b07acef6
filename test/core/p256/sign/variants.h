// Every form of the signing code that this processor can run, and requests for it.
#pragma once

#include <ostream>
#include <random>
#include <string>
#include <vector>

#include "core/p256/cpu/keys.h"
#include "core/p256/sign/signatures.h"

namespace convoy::test {

const p256::Curve& p256_stand_in_curve();
p256::MakeSigningLanes stand_in_signing_lanes;

struct Variant {
  std::unique_ptr<const p256::SigningLanes> lanes(const p256::PublicKey& point = p256::kGenerator) const {
    return make(*curve, spread, point);
  }
  p256::Layout layout() const { return p256::signing_layout(spread, curve->lanes()); }

  friend std::ostream& operator<<(std::ostream& stream, const Variant& variant) {
    return stream << variant.name << (variant.spread == p256::Spread::kLone ? "Lone" : "Batch");
  }

  const char* name;
  const p256::Curve* curve;
  p256::MakeSigningLanes* make;
  p256::Spread spread;
};

inline std::vector<Variant> real_variants() {
  std::vector<Variant> all;
#ifdef __x86_64__
  for (const p256::Spread spread : {p256::Spread::kLone, p256::Spread::kBatch}) {
    const InstructionSet best = best_instruction_set();
    if (best >= InstructionSet::kAvx2) all.push_back({"Avx2", &p256::avx2_curve(), p256::avx2_signing_lanes, spread});
    if (best >= InstructionSet::kIfma) all.push_back({"Ifma", &p256::ifma_curve(), p256::ifma_signing_lanes, spread});
  }
#endif
  return all;
}

inline std::vector<Variant> variants_with_stand_in() {
  std::vector<Variant> all = real_variants();
  for (const p256::Spread spread : {p256::Spread::kLone, p256::Spread::kBatch}) {
    all.push_back({"StandIn", &p256_stand_in_curve(), stand_in_signing_lanes, spread});
  }
  return all;
}

// Requests whose every byte is random, with keys below n.
struct SigningBatch {
  SigningBatch(std::size_t count, std::mt19937_64& random) : requests(count), signatures(count), items(count) {
    for (std::size_t i = 0; i < count; ++i) {
      items[i] = {{reinterpret_cast<std::uint8_t*>(&requests[i]), sizeof requests[i]},
                  {reinterpret_cast<std::uint8_t*>(&signatures[i]), sizeof signatures[i]}};
    }
    refill(random);
  }
  SigningBatch(const SigningBatch&) = delete;

  void refill(std::mt19937_64& random) {
    for (const engine::Item& item : items) {
      for (std::uint8_t& byte : item.request) byte = static_cast<std::uint8_t>(random());
      item.request_as<p256::SigningRequest>().key[3] &= 0xFE;
    }
  }

  std::vector<p256::SigningRequest> requests;
  std::vector<p256::Signature> signatures;
  std::vector<engine::Item> items;
};

// Takes each request's entropy for its nonce, so that a test can choose it.
class ChosenNonces final : public p256::SigningLanes {
 public:
  explicit ChosenNonces(std::unique_ptr<const SigningLanes> lanes) : lanes_(std::move(lanes)) {}

  std::size_t capacity() const override { return lanes_->capacity(); }

  void hash(std::span<const engine::Item> items, p256::U256* nonces) const override {
    lanes_->hash(items, nonces);
    for (const engine::Item& item : items) *nonces++ = p256::number_of(item.request_as<p256::SigningRequest>().entropy);
  }

  void multiply(std::span<const p256::U256> nonces, p256::U256* xs, p256::Division& beside) const override {
    lanes_->multiply(nonces, xs, beside);
  }

 private:
  std::unique_ptr<const SigningLanes> lanes_;
};

}  // namespace convoy::test
