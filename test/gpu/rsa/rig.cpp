#include "test/gpu/rsa/rig.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <stdexcept>

#include "core/base/number.h"
#include "gpu/cuda/cuda.h"
#include "gpu/opencl/devices.h"
#include "gpu/rsa/program.h"

namespace convoy::test {
namespace {

using rsa::RsaKey;
using rsa::RsaWorkload;

Owned<BIGNUM> bignum(Bytes bytes) {
  return Owned<BIGNUM>(BN_bin2bn(bytes.data(), static_cast<int>(bytes.size()), nullptr));
}

BN_CTX* context() {
  thread_local const Owned<BN_CTX> context(BN_CTX_new());
  return context.get();
}

const gpu::Adapter& adapter() {
  static const auto* const adapters = new auto(Rig::is_cuda() ? gpu::cuda_adapters() : gpu::opencl_adapters());
  return adapters->at(0);
}

}  // namespace

Key::Key(const RsaTestKey& numbers)
    : n_(BN_dup(numbers.n.get())), e_(BN_dup(numbers.e.get())), offloaded_(RsaKey::make_private(numbers.numbers())) {
  if (!offloaded_) throw std::logic_error("the key cannot be offloaded");
}

Key::Key(const Data& n, std::uint64_t e) : n_(bignum(n)), e_(BN_new()) {
  BN_set_word(e_.get(), e);
  offloaded_ = RsaKey::make_public({n_.get(), e_.get()});
  if (!offloaded_) throw std::logic_error("the key cannot be offloaded");
}

Data Key::number(const BIGNUM* value) const {
  const Owned<BIGNUM> reduced(BN_new());
  BN_nnmod(reduced.get(), value, n_.get(), context());
  Data data(offloaded_->bytes());
  BN_bn2binpad(reduced.get(), data.data(), static_cast<int>(data.size()));
  return data;
}

Data Key::number(long value) const {
  const Owned<BIGNUM> wide(BN_new());
  BN_set_word(wide.get(), std::labs(value));
  BN_set_negative(wide.get(), value < 0);
  return number(wide.get());
}

Data Key::random(Random& random) const { return number(bignum(random_data(random, offloaded_->bytes())).get()); }

Data Key::extreme(Random& random) const { return number(bignum(extreme_data(random, offloaded_->bytes())).get()); }

Data Key::divided_by_r(const Data& x) const {
  const Owned<BIGNUM> r(BN_new());
  BN_set_bit(r.get(), static_cast<int>(offloaded_->modulus().class_bits));
  return product({x, inverse(number(r.get()))});
}

Data Key::inverse(const Data& x) const {
  const Owned<BIGNUM> inverse(BN_mod_inverse(nullptr, bignum(x).get(), n_.get(), context()));
  return inverse ? number(inverse.get()) : number(0L);
}

Data Key::raised_to_e(const Data& x) const {
  const Owned<BIGNUM> power(BN_new());
  BN_mod_exp(power.get(), bignum(x).get(), e_.get(), n_.get(), context());
  return number(power.get());
}

Data Key::product(const std::vector<Data>& factors) const {
  const Owned<BIGNUM> product(BN_dup(BN_value_one()));
  for (const Data& factor : factors)
    BN_mod_mul(product.get(), product.get(), bignum(factor).get(), n_.get(), context());
  return number(product.get());
}

Data extreme_data(Random& random, std::size_t size) {
  constexpr std::uint32_t kLimbs[] = {0, 0, 1, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFF, 0xFFFFFFFF};
  const std::size_t usual_run = std::size_t{1} << random() % 6;
  std::vector<std::uint32_t> limbs(size / 4 + 1);
  for (std::size_t i = 0; i < limbs.size(); ++i) {
    limbs[i] = i > 0 && random() % usual_run ? limbs[i - 1] : kLimbs[random() % std::size(kLimbs)];
  }
  Data data(size);
  number::to_big_endian(data, limbs);
  return data;
}

void Requests::expect(bool was_added, RsaKind kind, const Key& key, Data value) {
  const RsaWorkload* workload = RsaWorkload::of(kind, *key.offloaded());
  if (!was_added || (workload_ && workload_ != workload)) throw std::logic_error("the request does not fit the batch");
  workload_ = workload;
  std::ranges::fill(requests_[expected_.size()].result, 0xEE);
  expected_.push_back({&key, std::move(value)});
}

void Requests::add_public(const Key& key, const Data& x) {
  expect(rsa::add_rsa_public(requests_, key.offloaded(), x), RsaKind::kPublic, key, key.raised_to_e(x));
}

void Requests::add_private(const Key& key, const Data& x) { add_private(key, x, random_data(random_, x.size())); }

void Requests::add_private(const Key& key, const Data& x, const Data& blinding) {
  expect(rsa::add_rsa_private(requests_, key.offloaded(), x, blinding), RsaKind::kPrivate, key, x);
}

void Requests::add_product(const Key& key, const std::vector<Data>& factors) {
  const std::vector<Bytes> views(factors.begin(), factors.end());
  expect(rsa::add_rsa_product(requests_, key.offloaded(), views), RsaKind::kProduct, key, key.product(factors));
}

void Requests::add_product_check(const Key& key, const Data& signature, const std::vector<Data>& factors) {
  const std::vector<Bytes> views(factors.begin(), factors.end());
  expect(rsa::add_rsa_product_check(requests_, key.offloaded(), signature, views), RsaKind::kProductCheck, key,
         {key.raised_to_e(signature) == key.product(factors), 0, 0, 0});
}

std::vector<engine::Item> Requests::items() {
  std::vector<engine::Item> items(requests_.size());
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = requests_[i];
  return items;
}

void Requests::expect_right_answers() {
  for (std::size_t i = 0; i < expected_.size(); ++i) {
    const auto& [key, value] = expected_[i];
    Data answer(requests_[i].result.begin(), requests_[i].result.end());
    if (workload_->kind() != RsaKind::kProductCheck) {
      answer.resize(value.size());
      rsa::read_rsa_result(requests_[i], answer);
    }
    if (workload_->kind() == RsaKind::kPrivate) {
      ASSERT_EQ(answer, key->product({answer})) << "request " << i << " is not reduced";
      answer = key->raised_to_e(answer);
    }
    ASSERT_EQ(to_hex(answer), to_hex(value)) << workload_->traits().name << ", request " << i;
  }
}

void Requests::expect_no_answers() {
  for (const engine::Item& item : items()) {
    EXPECT_EQ(static_cast<std::size_t>(std::ranges::count(item.result, 0xEE)), item.result.size());
  }
}

Rig::Rig(Form form, std::size_t key_slots) {
  setenv("CONVOY_TUNE_RSA_WIDE_WARPS", form == Form::kNarrow || form == Form::kFp64Narrow ? "0" : "65536", 1);
  setenv("CONVOY_TUNE_RSA_FEWEST_LIMBS", form == Form::kMiddle ? "4" : form == Form::kFp64Wide ? "8" : "2", 1);
  setenv("CONVOY_TUNE_RSA_KEY_SLOTS", std::to_string(key_slots).c_str(), 1);
  gpu::Adapter device = adapter();
  device.has_fast_fp64 = form == Form::kFp64Wide || form == Form::kFp64Narrow;
  program_ = gpu::rsa_program().make(runner(), device);
  channel_ = make_channel();
}

bool Rig::is_cuda() {
  const char* backend = std::getenv("CONVOY_BACKEND");
  return !backend || std::string_view(backend) != "opencl";
}

gpu::Runner& Rig::runner() {
  static gpu::Runner* const runner = adapter().open().release();
  return *runner;
}

std::vector<Form> Rig::forms(RsaKind kind, std::size_t class_bits) {
  if (!is_cuda()) return {Form::kNarrow};
  const bool has_wider = class_bits % 3 != 0 && class_bits != 8192;
  std::vector<Form> forms = {Form::kNarrow};
  if (has_wider) forms.push_back(Form::kWide);
  if (class_bits <= 2048) forms.push_back(Form::kMiddle);
  if (kind == RsaKind::kPrivate) forms.push_back(Form::kFp64Narrow);
  if (kind == RsaKind::kPrivate && has_wider) forms.push_back(Form::kFp64Wide);
  return forms;
}

std::unique_ptr<gpu::Channel> Rig::make_channel() const { return std::make_unique<gpu::Channel>(runner()); }

void Rig::run(Requests& requests, gpu::Channel* other_channel) {
  std::vector<engine::Item> items = requests.items();
  program_->run(requests.workload(), items, other_channel ? *other_channel : *channel_);
}

void Rig::check(Requests& requests, gpu::Channel* other_channel) {
  run(requests, other_channel);
  requests.expect_right_answers();
}

}  // namespace convoy::test
