#include "core/p256/workload.h"

#include <string>
#include <utility>

#include "core/base/lasting.h"
#include "core/operations.h"
#include "core/p256/key_uses.h"
#include "core/p256/known_requests.h"

namespace convoy::p256 {
namespace {

using enum P256KeyForm;
using enum P256Verdict;

constexpr P256Number with_bit_flipped(P256Number number) {
  number[16] ^= 1;
  return number;
}

struct KnownAnswer {
  P256Request request;
  P256Verdict verdict;
};

using KnownAnswers = std::array<KnownAnswer, 6>;

// Takes a valid request whose key is uncompressed and has an odd y.
KnownAnswers variations_of(const P256Request& valid) {
  const auto& [digest, r, s, x, y, form] = valid;
  return {{
      {valid, kValid},
      {{with_bit_flipped(digest), r, s, x, y, form}, kInvalidSignature},
      {{digest, r, s, x, {}, kCompressedOdd}, kValid},
      {{digest, r, s, x, {}, kCompressedEven}, kInvalidSignature},
      {{digest, r, {}, x, y, form}, kInvalidSignature},
      {{digest, r, s, x, with_bit_flipped(y), form}, kInvalidKey},
  }};
}

class P256Verify final : public engine::Workload {
 public:
  P256Verify(std::uint16_t id, std::string name, const P256Request& known)
      : Workload({.id = id,
                  .name = std::move(name),
                  .operation = kEcdsaVerify,
                  .cpu_seconds = 55e-6,
                  .item_bytes = sizeof(P256Request) + sizeof(P256Result),
                  .secret = false,
                  .ignores_crossover = id != kFirstP256Id}),
        known_answers_(variations_of(known)) {}

  bool is_well_formed(const engine::Item& item) const override {
    return item.request.size() == sizeof(P256Request) && item.result.size() == sizeof(P256Result);
  }

  bool admit(const engine::Item& item) const override {
    if (!is_well_formed(item)) return false;
    const P256KeyForm form = item.request_as<P256Request>().key_form;
    return form == kCompressedEven || form == kCompressedOdd || form == kUncompressed;
  }

  void note_answered(std::span<const engine::Item> items, std::size_t route) const noexcept override {
    note_answered_elsewhere(*this, items, route);
  }

  std::size_t known_answer_count() const override { return known_answers_.size(); }

  void add_known_request(std::size_t number, engine::RequestBuffer& requests) const override {
    requests.add(sizeof(P256Request), sizeof(P256Result)).request_as<P256Request>() = known_answers_.at(number).request;
  }

  bool is_known_answer(std::size_t number, const engine::Item& item) const override {
    return !item.declined && item.result_as<P256Result>().verdict == known_answers_.at(number).verdict;
  }

 private:
  KnownAnswers known_answers_;
};

constinit Lasting<P256Verify> new_keys;
constinit Lasting<P256Verify> frequent_keys;

}  // namespace

bool is_p256(const engine::Workload& workload) { return dynamic_cast<const P256Verify*>(&workload) != nullptr; }

const engine::Workload& p256_verify() {
  return new_keys.get([] { return P256Verify(kFirstP256Id, "p256-verify", kP256NewKeyRequest); });
}

const engine::Workload& p256_verify_frequent() {
  return frequent_keys.get([] { return P256Verify(kFirstP256Id + 1, "p256-verify-frequent", kP256GeneratorRequest); });
}

}  // namespace convoy::p256
