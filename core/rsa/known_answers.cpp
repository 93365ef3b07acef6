// The known answers of the RSA workloads, worked out with BIGNUM under one sample key for each size class.
#include <algorithm>
#include <stdexcept>
#include <vector>

#include "core/base/lasting.h"
#include "core/rsa/samples.h"
#include "core/rsa/workload.h"

namespace convoy::rsa {
namespace {

using Value = std::vector<std::uint8_t>;  // Big-endian, as long as the key.

// A typical request, another, and one whose operand is n - 1.
constexpr std::size_t kKnownAnswers = 3;
constexpr std::uint32_t kFactors = 9;

// power = root^e = the product of the factors, mod n.
struct Relation {
  Value root;
  Value power;
  std::vector<Value> factors;
};

struct Samples {
  std::shared_ptr<const RsaKey> key;
  std::vector<Relation> relations;
};

void require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("cannot compute RSA's known answers");
}

Relation relate(const RsaSampleKey& key, std::uint32_t number) {
  const std::size_t bits = BN_num_bits(key.n.get());
  const auto value_of = [&](const Owned<BIGNUM>& source) {
    Value value(bits / 8);
    BN_bn2binpad(source.get(), value.data(), static_cast<int>(value.size()));
    return value;
  };
  const Owned<BN_CTX> context(BN_CTX_new());
  const Owned<BIGNUM> root(BN_dup(BN_value_one()));
  const Owned<BIGNUM> power(BN_new());
  require(context && root && power);

  // The factors are e-th powers, so that the product of their roots is a signature.
  Relation relation;
  const bool is_last = number == kKnownAnswers - 1;
  for (std::uint32_t i = 0; i < (is_last ? 1 : kFactors); ++i) {
    const Owned<BIGNUM> part = rsa_sample_number(bits - 1, number * kFactors + i);
    require((!is_last || BN_sub(part.get(), key.n.get(), BN_value_one())) &&
            BN_mod_mul(root.get(), root.get(), part.get(), key.n.get(), context.get()) &&
            BN_mod_exp(power.get(), part.get(), key.e.get(), key.n.get(), context.get()));
    relation.factors.push_back(value_of(power));
  }
  require(BN_mod_exp(power.get(), root.get(), key.e.get(), key.n.get(), context.get()));
  relation.root = value_of(root);
  relation.power = value_of(power);
  return relation;
}

Samples make_samples(std::size_t class_bits) {
  const auto prime = [bits = class_bits / 2](std::uint32_t seed) {
    return rsa_sample_number(bits, seed, rsa_sample_prime_offset(bits, seed));
  };
  const RsaSampleKey key(prime(0), prime(1), 65537);
  Samples samples{RsaKey::make_private(key.numbers())};
  require(samples.key != nullptr);
  for (std::uint32_t number = 0; number < kKnownAnswers; ++number) samples.relations.push_back(relate(key, number));
  return samples;
}

const Samples& samples_of(std::size_t class_bits) {
  static Lasting<Samples> all[kRsaClassBits.size()];
  const std::size_t index = std::ranges::find(kRsaClassBits, class_bits) - kRsaClassBits.begin();
  return all[index].get([&] { return make_samples(class_bits); });
}

}  // namespace

std::size_t RsaWorkload::known_answer_count() const { return kKnownAnswers; }

void RsaWorkload::add_known_request(std::size_t number, engine::RequestBuffer& requests) const {
  const auto& [key, relations] = samples_of(class_bits_);
  const Relation& relation = relations.at(number);
  const std::vector<Bytes> factors(relation.factors.begin(), relation.factors.end());
  switch (kind_) {
    case RsaKind::kPublic:
      return require(add_rsa_public(requests, key, relation.root));
    case RsaKind::kPrivate:
      return require(add_rsa_private(requests, key, relation.power, relations[0].factors[number]));
    case RsaKind::kProduct:
      return require(add_rsa_product(requests, key, factors));
    case RsaKind::kProductCheck:
      return require(add_rsa_product_check(requests, key, number == 1 ? relations[0].root : relation.root, factors));
  }
}

bool RsaWorkload::is_known_answer(std::size_t number, const engine::Item& item) const {
  if (kind_ == RsaKind::kProductCheck) return item.result_as<std::uint32_t>() == (number == 1 ? 0 : 1);
  const Relation& relation = samples_of(class_bits_).relations.at(number);
  Value result(class_bits_ / 8);
  read_rsa_result(item, result);
  return result == (kind_ == RsaKind::kPrivate ? relation.root : relation.power);
}

}  // namespace convoy::rsa
