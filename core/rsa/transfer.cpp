// RSA's keys and requests on their way from one process to another.
#include <openssl/rand.h>

#include <algorithm>
#include <new>

#include "core/base/lasting.h"
#include "core/base/owned.h"
#include "core/rsa/random_pool.h"
#include "core/rsa/workload.h"

namespace convoy::rsa {
namespace {

constexpr std::size_t kSecretNumbers = 5;

bool is_below_modulus(Limbs operand, const RsaKey& key) {
  const Limbs n = key.modulus().n;
  std::uint64_t borrow = 0;
  for (std::size_t i = 0; i < operand.size(); ++i) {
    borrow = (std::uint64_t{operand[i]} - (i < n.size() ? n[i] : 0) - borrow) >> 63;
  }
  return borrow != 0;
}

bool draw_blinding(MutableLimbs blinding, const RsaKey& key) {
  static Lasting<RandomPool> pool;
  std::ranges::fill(blinding, 0);
  const MutableBytes bytes(reinterpret_cast<std::uint8_t*>(blinding.data()), key.bytes());
  return pool.get([] { return RandomPool(RAND_priv_bytes_ex); }).draw(bytes, nullptr);
}

}  // namespace

bool RsaWorkload::admit(const engine::Item& item) const {
  if (!is_well_formed(item)) return false;
  const RsaKey& key = rsa_key_of(item);
  const MutableLimbs operands(&item.request_as<std::uint32_t>(), item.request.size() / 4);
  if (kind_ == RsaKind::kPrivate) {
    return !key.has_false_prime() && is_below_modulus(operands.first(limbs()), key) &&
           draw_blinding(operands.last(limbs()), key);
  }
  for (std::size_t first = 0; first < operands.size(); first += limbs()) {
    if (!is_below_modulus(operands.subspan(first, limbs()), key)) return false;
  }
  return true;
}

std::size_t RsaWorkload::key_bytes() const {
  const std::size_t bytes = class_bits_ / 8;
  return bytes + sizeof(std::uint64_t) + (kind_ == RsaKind::kPrivate ? kSecretNumbers * bytes / 2 : 0);
}

void RsaWorkload::write_key(const engine::Key& key, MutableBytes out) const {
  const auto& rsa = static_cast<const RsaKey&>(key);
  auto next = out.begin();
  const auto write = [&](auto values) { next = std::ranges::copy(bytes_of(values), next).out; };
  const RsaKey::Secrets* secrets = kind_ == RsaKind::kPrivate ? rsa.secrets() : nullptr;
  const std::uint64_t e = rsa.e();
  write(Limbs(secrets ? secrets->modulus.n : rsa.modulus().n));
  write(std::span(&e, 1));
  if (!secrets) return;
  for (const LimbVector* number : {&secrets->p, &secrets->q, &secrets->dp, &secrets->dq, &secrets->qinv}) {
    write(Limbs(*number));
  }
}

std::shared_ptr<const engine::Key> RsaWorkload::read_key(Bytes written) const {
  const std::size_t bytes = class_bits_ / 8;
  const auto read = [&](std::size_t size) {
    Owned<BIGNUM> number(BN_lebin2bn(written.data(), static_cast<int>(size), nullptr));
    if (!number) throw std::bad_alloc();
    written = written.subspan(size);
    return number;
  };
  const Owned<BIGNUM> n = read(bytes), e = read(sizeof(std::uint64_t));
  std::shared_ptr<const RsaKey> key;
  if (kind_ == RsaKind::kPrivate) {
    const std::size_t half = bytes / 2;
    const Owned<BIGNUM> p = read(half), q = read(half), dp = read(half), dq = read(half), qinv = read(half);
    key = RsaKey::make_private({n.get(), e.get(), p.get(), q.get(), dp.get(), dq.get(), qinv.get()});
  } else {
    key = RsaKey::make_public({n.get(), e.get()});
  }
  return key && of(kind_, *key) == this ? key : nullptr;
}

}  // namespace convoy::rsa
