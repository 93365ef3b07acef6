// RSA under one key and without padding: signing for the private operation, and encrypting for the public one.
#include "convoy/rsa.h"

#include <openssl/core_names.h>
#include <openssl/rand.h>
#include <openssl/rsa.h>

#include "tools/bench/operations/crypto_mb.h"
#include "tools/bench/operations/inputs.h"
#include "tools/bench/operations/operations.h"
#include "tools/text.h"

namespace convoy::tools::bench {
namespace {

using rsa::RsaKind;
using rsa::RsaSampleKey;

// From stored primes, since a search for large ones takes longer than the benchmark.
RsaSampleKey stored_key(std::size_t bits) {
  const auto half = [&](std::uint32_t seed) {
    return rsa::rsa_sample_number(bits / 2, seed, rsa::rsa_sample_prime_offset(bits / 2, seed));
  };
  return {half(0), half(1), RSA_F4};
}

Owned<EVP_PKEY> as_evp_key(OSSL_LIB_CTX* library, const RsaSampleKey& key) {
  const std::pair<const char*, const BIGNUM*> parts[] = {
      {OSSL_PKEY_PARAM_RSA_N, key.n.get()},          {OSSL_PKEY_PARAM_RSA_E, key.e.get()},
      {OSSL_PKEY_PARAM_RSA_D, key.d.get()},          {OSSL_PKEY_PARAM_RSA_FACTOR1, key.p.get()},
      {OSSL_PKEY_PARAM_RSA_FACTOR2, key.q.get()},    {OSSL_PKEY_PARAM_RSA_EXPONENT1, key.dp.get()},
      {OSSL_PKEY_PARAM_RSA_EXPONENT2, key.dq.get()}, {OSSL_PKEY_PARAM_RSA_COEFFICIENT1, key.qinv.get()}};
  const Owned<OSSL_PARAM_BLD> builder(OSSL_PARAM_BLD_new());
  for (const auto& [name, number] : parts) OSSL_PARAM_BLD_push_BN(builder.get(), name, number);
  Owned<EVP_PKEY> imported =
      import_key(library, "RSA", EVP_PKEY_KEYPAIR, Owned<OSSL_PARAM>(OSSL_PARAM_BLD_to_param(builder.get())).get());
  require(imported != nullptr, "cannot import an RSA key");
  return imported;
}

class Rsa final : public Subject {
 public:
  Rsa(OSSL_LIB_CTX* library, RsaKind kind, std::size_t bits)
      : kind_(kind), size_(bits / 8), numbers_(stored_key(bits)), evp_key_(as_evp_key(library, numbers_)) {}

  const engine::Workload& workload() const override { return *rsa::RsaWorkload::of(kind_, *device_key_); }

  std::vector<Baseline> other_baselines() override {
    if constexpr (crypto_mb::kIsBuilt) {
      if (crypto_mb::runs_here() && device_key_->bits() <= crypto_mb::kMostRsaBits) {
        return {{"crypto_mb", crypto_mb::kLanes,
                 [this](Turns turns) { return lanes_caller(crypto_mb::rsa_power(numbers_, kind_), turns); }}};
      }
    }
    return {};
  }

  void resize_pool(std::size_t count) override {
    for (Numbers* numbers : {&inputs_, &expected_, &outputs_}) numbers->assign(count * size_, 0);
    items_.resize(count);
    statuses_.resize(count);
  }

  // A root and its power, multiplied by another such pair, give a third. So an answer costs no exponentiation.
  void make_inputs(Range run) override {
    Random random(run.first);
    const Owned<BN_CTX> pool(BN_CTX_new());
    const Owned<BN_MONT_CTX> montgomery(BN_MONT_CTX_new());
    require(BN_MONT_CTX_set(montgomery.get(), numbers_.n.get(), pool.get()), "cannot make RSA inputs");
    const auto fill = [&](Numbers& numbers, const Owned<BIGNUM>& value) {
      const Owned<BIGNUM> step(BN_new());
      BN_to_montgomery(step.get(), value.get(), montgomery.get(), pool.get());
      for (std::size_t i = run.first; i < run.first + run.count; ++i) {
        store(value, at(numbers, i));
        BN_mod_mul_montgomery(value.get(), value.get(), step.get(), montgomery.get(), pool.get());
      }
    };
    const Owned<BIGNUM> root = random_number(random, size_ - 1), power(BN_new());
    BN_mod_exp(power.get(), root.get(), numbers_.e.get(), numbers_.n.get(), pool.get());
    fill(is_private() ? expected_ : inputs_, root);
    fill(is_private() ? inputs_ : expected_, power);
    for (std::size_t i = run.first; i < run.first + run.count; ++i) {
      items_[i] = {evp_key_.get(), at(inputs_, i).data(), size_, at(outputs_, i).data(), size_};
    }
  }

  Call evp_caller(OSSL_LIB_CTX* library, Turns turns) override {
    const std::shared_ptr<EVP_PKEY_CTX> context =
        Owned<EVP_PKEY_CTX>(EVP_PKEY_CTX_new_from_pkey(library, evp_key_.get(), nullptr));
    require((is_private() ? EVP_PKEY_sign_init : EVP_PKEY_encrypt_init)(context.get()) == 1 &&
                EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_NO_PADDING) == 1,
            "cannot use the RSA key");
    return [this, context, turns, out = Numbers(size_)]() mutable {
      const std::size_t index = turns.take();
      std::size_t size = out.size();
      const auto raise = is_private() ? EVP_PKEY_sign : EVP_PKEY_encrypt;
      return raise(context.get(), out.data(), &size, at(inputs_, index).data(), size_) == 1 && take_output(out, index);
    };
  }

  void run_array(Range range) override {
    const convoy_rsa_scheme scheme = {CONVOY_RSA_NO_PADDING};
    const auto raise = is_private() ? convoy_rsa_sign : convoy_rsa_encrypt;
    raise(&scheme, &items_[range.first], range.count, &statuses_[range.first]);
  }

  bool check_array(Range range) override {
    bool is_right = take_statuses(statuses_, range);
    for (std::size_t i = range.first; i < range.first + range.count; ++i) is_right &= take_output(at(outputs_, i), i);
    return is_right;
  }

  void add_request(std::size_t index, engine::RequestBuffer& requests) override {
    Numbers blinding(is_private() ? size_ : 0);
    require(is_private() ? RAND_priv_bytes(blinding.data(), static_cast<int>(size_)) == 1 &&
                               rsa::add_rsa_private(requests, device_key_, at(inputs_, index), blinding)
                         : rsa::add_rsa_public(requests, device_key_, at(inputs_, index)),
            "cannot make an RSA request");
  }

  bool is_answer(std::size_t index, const engine::Item& item) override {
    rsa::read_rsa_result(item, at(outputs_, index));
    return take_output(at(outputs_, index), index);
  }

 private:
  using Numbers = std::vector<std::uint8_t>;  // Big-endian, one after another.

  bool is_private() const { return kind_ == RsaKind::kPrivate; }
  MutableBytes at(Numbers& numbers, std::size_t index) const { return {&numbers[index * size_], size_}; }

  bool take_output(MutableBytes output, std::size_t index) {
    const bool is_right = std::memcmp(output.data(), at(expected_, index).data(), size_) == 0;
    wipe(output);
    return is_right;
  }

  Call lanes_caller(crypto_mb::RsaPower power, Turns turns) {
    return [this, power = std::move(power), turns, results = Numbers(crypto_mb::kLanes * size_)]() mutable {
      std::array<std::size_t, crypto_mb::kLanes> indexes;
      crypto_mb::Lanes<const std::uint8_t> in;
      crypto_mb::Lanes<std::uint8_t> out;
      for (std::size_t lane = 0; lane < crypto_mb::kLanes; ++lane) {
        indexes[lane] = turns.take();
        in[lane] = at(inputs_, indexes[lane]).data();
        out[lane] = at(results, lane).data();
      }
      bool is_right = power(in, out);
      for (std::size_t lane = 0; lane < crypto_mb::kLanes; ++lane)
        is_right &= take_output(at(results, lane), indexes[lane]);
      return is_right;
    };
  }

  RsaKind kind_;
  std::size_t size_;
  RsaSampleKey numbers_;
  Owned<EVP_PKEY> evp_key_;  // The default provider's, like a key from a file.
  std::shared_ptr<const rsa::RsaKey> device_key_ = rsa::RsaKey::make_private(numbers_.numbers());
  Numbers inputs_, expected_, outputs_;
  std::vector<convoy_rsa_item> items_;
  std::vector<convoy_status> statuses_;
};

}  // namespace

void bench_rsa(Session& session, RsaKind kind, std::size_t bits) {
  Rsa subject(session.plain_library(), kind, bits);
  measure_every_path(session, subject);
}

}  // namespace convoy::tools::bench
