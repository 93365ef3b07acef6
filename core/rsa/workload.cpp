#include "core/rsa/workload.h"

#include <bit>
#include <string>
#include <vector>

#include "core/base/lasting.h"
#include "core/base/number.h"
#include "core/operations.h"

namespace convoy::rsa {
namespace {

bool is_product(RsaKind kind) { return kind == RsaKind::kProduct || kind == RsaKind::kProductCheck; }

engine::Workload::Traits traits_of(RsaKind kind, std::size_t class_bits) {
  const auto id = static_cast<std::uint16_t>(kFirstRsaId + 16 * static_cast<std::size_t>(kind) + class_bits / 1024);
  const std::string prefix = "rsa-" + std::to_string(class_bits);
  const std::size_t bytes = class_bits / 8;
  const double scale = static_cast<double>(class_bits) / 2048;
  const double multiplication = 1e-6 * scale * scale;
  switch (kind) {
    case RsaKind::kPublic:
      return {id, prefix + "-public", kRsaPublic, 20 * multiplication, 2 * bytes, true};
    case RsaKind::kPrivate:
      return {id, prefix + "-private", kRsaPrivate, 500 * scale * multiplication, 3 * bytes, true};
    case RsaKind::kProduct:
      return {id, prefix + "-product", kRsaPrivate, 10 * multiplication, (kRsaMaxFactors + 1) * bytes, true};
    case RsaKind::kProductCheck:
      break;
  }
  return {id, prefix + "-product-check", kRsaPublic, 30 * multiplication, (kRsaMaxFactors + 2) * bytes, false};
}

bool is_operand(const RsaKey& key, Bytes value) {
  if (value.size() > key.bytes()) return false;
  const Limbs n = key.modulus().n;
  number::Word borrow = 0;
  for (std::size_t i = 0; i < n.size() / 2; ++i) {
    number::subtract_with_borrow(number::word_of_big_endian(value, i), number::resized<1>(n.subspan(2 * i, 2))[0],
                                 borrow);
  }
  return borrow != 0;
}

bool are_factors(const RsaKey& key, std::span<const Bytes> factors) {
  return !factors.empty() && factors.size() <= kRsaMaxFactors &&
         std::ranges::all_of(factors, [&](Bytes factor) { return is_operand(key, factor); });
}

bool add_request(engine::RequestBuffer& requests, RsaKind kind, const std::shared_ptr<const RsaKey>& key, Bytes first,
                 std::span<const Bytes> others) {
  const RsaWorkload* workload = RsaWorkload::of(kind, *key);
  if (!workload || !is_operand(*key, first)) return false;
  const std::size_t length = workload->limbs();
  const std::size_t result_length = kind == RsaKind::kProductCheck ? 1 : length;
  const engine::Item item = requests.add(4 * length * (1 + others.size()), 4 * result_length, key);
  std::uint32_t* operand = &item.request_as<std::uint32_t>();
  number::from_big_endian(MutableLimbs(operand, length), first);
  for (const Bytes other : others) number::from_big_endian(MutableLimbs(operand += length, length), other);
  return true;
}

}  // namespace

RsaWorkload::RsaWorkload(RsaKind kind, std::size_t class_bits)
    : Workload(traits_of(kind, class_bits)), kind_(kind), class_bits_(class_bits) {}

const RsaWorkload* RsaWorkload::of(RsaKind kind, std::size_t class_bits) {
  static Lasting<std::vector<RsaWorkload>> lasting;
  const std::vector<RsaWorkload>& workloads = lasting.get([] {
    std::vector<RsaWorkload> all;
    for (const RsaKind each : {RsaKind::kPublic, RsaKind::kPrivate, RsaKind::kProduct, RsaKind::kProductCheck}) {
      for (const std::size_t bits : kRsaClassBits) all.push_back(RsaWorkload(each, bits));
    }
    return all;
  });
  const std::size_t index = std::ranges::find(kRsaClassBits, class_bits) - kRsaClassBits.begin();
  if (index == kRsaClassBits.size() || (is_product(kind) && class_bits < kRsaMinProductClassBits)) return nullptr;
  return &workloads[static_cast<std::size_t>(kind) * kRsaClassBits.size() + index];
}

const RsaWorkload* RsaWorkload::of(RsaKind kind, const RsaKey& key) {
  if (kind != RsaKind::kPrivate) return of(kind, key.modulus().class_bits);
  return key.secrets() ? of(kind, key.secrets()->modulus.class_bits) : nullptr;
}

const RsaWorkload* RsaWorkload::from(const engine::Workload& workload) {
  return dynamic_cast<const RsaWorkload*>(&workload);
}

bool RsaWorkload::is_well_formed(const engine::Item& item) const {
  const auto* key = dynamic_cast<const RsaKey*>(item.key);
  const std::size_t bytes = 4 * limbs();
  if (!key || of(kind_, *key) != this || item.request.size() % bytes != 0) return false;
  const std::size_t least = kind_ == RsaKind::kPrivate || kind_ == RsaKind::kProductCheck ? 2 : 1;
  const std::size_t most = is_product(kind_) ? least + kRsaMaxFactors - 1 : least;
  const std::size_t operands = item.request.size() / bytes;
  return operands >= least && operands <= most && item.result.size() == (kind_ == RsaKind::kProductCheck ? 4 : bytes);
}

double RsaWorkload::multiplications(std::uint64_t e, std::size_t operands) const {
  const std::size_t raising_to_e = std::bit_width(e) + std::popcount(e);
  const std::size_t count = kind_ == RsaKind::kPrivate   ? 2 * raising_to_e + 10 * limbs()
                            : kind_ == RsaKind::kProduct ? 0
                                                         : raising_to_e;
  return static_cast<double>(2 + count + operands);
}

double RsaWorkload::multiplications(const engine::Item& item) const {
  return multiplications(rsa_key_of(item).e(), rsa_operands(item).size() / limbs());
}

double RsaWorkload::relative_cost(const engine::Item& item) const {
  return multiplications(item) / multiplications(65537, 2);
}

bool add_rsa_public(engine::RequestBuffer& requests, const std::shared_ptr<const RsaKey>& key, Bytes input) {
  return add_request(requests, RsaKind::kPublic, key, input, {});
}

bool add_rsa_private(engine::RequestBuffer& requests, const std::shared_ptr<const RsaKey>& key, Bytes input,
                     Bytes blinding) {
  return blinding.size() == key->bytes() && !key->has_false_prime() &&
         add_request(requests, RsaKind::kPrivate, key, input, {&blinding, 1});
}

bool add_rsa_product(engine::RequestBuffer& requests, const std::shared_ptr<const RsaKey>& key,
                     std::span<const Bytes> factors) {
  return are_factors(*key, factors) && add_request(requests, RsaKind::kProduct, key, factors[0], factors.subspan(1));
}

bool add_rsa_product_check(engine::RequestBuffer& requests, const std::shared_ptr<const RsaKey>& key, Bytes signature,
                           std::span<const Bytes> factors) {
  return are_factors(*key, factors) && add_request(requests, RsaKind::kProductCheck, key, signature, factors);
}

void read_rsa_result(const engine::Item& item, MutableBytes out) { number::to_big_endian(out, rsa_result(item)); }

}  // namespace convoy::rsa
