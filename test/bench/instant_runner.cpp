#include "test/bench/instant_runner.h"

#include <openssl/bn.h>

#include <atomic>
#include <ctime>
#include <map>
#include <mutex>

#include "core/base/owned.h"
#include "core/estate/portable/record.h"
#include "gpu/kernels/p256/wire.h"
#include "gpu/kernels/rsa/layout.h"

namespace convoy::test {
namespace {

u64 sum_of(const u32* words, std::size_t count, u32 position) {
  u64 sum = 0;
  for (u32 i = 0; i < count; ++i) sum += checksum_term(position + i, words[i]);
  return sum;
}

// Only the last job, a canary, is invalid.
void answer_p256(const p256_header* header, p256_result* results, u32 count) {
  const auto* jobs = reinterpret_cast<const p256_job*>(header + 1);
  for (u32 i = 0; i < count; ++i) {
    const u32 verdict = i + 1 < count ? P256_VALID : P256_INVALID_SIGNATURE;
    results[i] = {p256_signature_checksum(&jobs[i].signature) + p256_key_checksum(&jobs[i].key) +
                      p256_verdict_checksum(verdict, header->checksum),
                  verdict};
  }
}

void raise_to_e(u32* x, const u32* key, u32 limbs) {
  const auto number = [](const u32* words, u32 count) {
    return Owned<BIGNUM>(
        BN_lebin2bn(reinterpret_cast<const std::uint8_t*>(words), static_cast<int>(4 * count), nullptr));
  };
  const Owned<BIGNUM> power(BN_new());
  BN_mod_exp(power.get(), number(x, limbs).get(), number(key, 2).get(), number(key + 2, limbs).get(),
             Owned<BN_CTX>(BN_CTX_new()).get());
  BN_bn2lebinpad(power.get(), reinterpret_cast<std::uint8_t*>(x), static_cast<int>(4 * limbs));
}

// Each result is its request's first operand, except for the canary that ends a batch of public operations.
void answer_rsa(bool is_private, const u32* input, MutableBytes output, u32 count) {
  static std::atomic<u64> cached_key_sum;
  const auto limbs = static_cast<u32>((output.size() / count - sizeof(rsa_receipt)) / 4);
  auto* receipts = reinterpret_cast<rsa_receipt*>(output.data());
  auto* result = reinterpret_cast<u32*>(receipts + count);
  for (u32 i = 0; i < count; ++i, result += limbs) {
    const rsa_task& task = reinterpret_cast<const rsa_task*>(input)[i];
    const u32 key_words = rsa_key_offset(is_private ? RSA_KEY_NUMBERS : RSA_KEY_PRIMES, limbs);
    const u64 key_sum = task.key_is_cached ? cached_key_sum.load() : sum_of(input + task.key, key_words, 0);
    if (is_private && !task.key_is_cached) cached_key_sum = key_sum;
    std::copy_n(input + task.operands, limbs, result);
    if (!is_private && i + 1 == count) raise_to_e(result, input + task.key, limbs);
    receipts[i] = {checksum_start(task.nonce) + key_sum + checksum_term(RSA_SUM_OPERAND_COUNT, task.operand_count) +
                       sum_of(input + task.operands, task.operand_count * limbs, RSA_SUM_OPERANDS) +
                       sum_of(result, limbs, RSA_SUM_RESULT) + checksum_term(RSA_SUM_VERDICT, 1),
                   1};
  }
}

// Each text stays as it is, and so does its tag of zeros.
void answer_estate(u32* batch, std::size_t threads) {
  constexpr u32 kText = 4 * ESTATE_STRINGS;
  for (std::size_t i = 0; i < threads && batch[i] != 0; ++i) {
    u32* record = batch + std::size_t{4} * batch[i];
    const u32 words = (record[ESTATE_TEXT_SIZE] + 15) / 16 * 4;
    const u64 sum = checksum_start(record[ESTATE_REQUEST_NONCE]) + sum_of(record, kText + words, 0) +
                    sum_of(record + kText, words, kText) + sum_of(record + kText, words, ESTATE_WRITTEN + kText) +
                    checksum_term(ESTATE_WRITTEN + 4 * ESTATE_KEY, 1);
    std::ranges::copy(std::array{static_cast<u32>(sum), static_cast<u32>(sum >> 32), 1U}, record + 4 * ESTATE_KEY);
  }
}

struct NamedKernel final : gpu::Kernel {
  NamedKernel(const gpu::Kernel& its_real, std::string its_name) : real(its_real), name(std::move(its_name)) {}

  const gpu::Kernel& real;
  std::string name;
};

// Nothing is copied: the answers go straight from the pinned input to the pinned output.
class InstantQueue final : public gpu::Queue {
 public:
  explicit InstantQueue(std::unique_ptr<gpu::Queue> real) : real_(std::move(real)) {}

  void upload(gpu::Buffer& to, std::size_t offset, Bytes from) override {
    if (launches_are_real) real_->upload(to, offset, from);
    input_ = from.data();
  }

  void launch(const gpu::Kernel& kernel, gpu::LaunchShape shape, std::initializer_list<const gpu::Buffer*> buffers,
              std::uint32_t count) override {
    kernel_ = &static_cast<const NamedKernel&>(kernel);
    if (launches_are_real) real_->launch(kernel_->real, shape, buffers, count);
    threads_ = shape.threads;
    count_ = count;
  }

  void download(MutableBytes to, const gpu::Buffer& from, std::size_t offset) override {
    if (launches_are_real) return real_->download(to, from, offset);
    const double start = thread_seconds();
    if (kernel_->name.starts_with("p256")) {
      answer_p256(reinterpret_cast<const p256_header*>(input_), reinterpret_cast<p256_result*>(to.data()), count_);
    } else if (kernel_->name.starts_with("rsa")) {
      answer_rsa(kernel_->name == "rsa_private", reinterpret_cast<const u32*>(input_), to, count_ / RSA_SHAPE_REQUEST);
    } else {
      answer_estate(reinterpret_cast<u32*>(to.data()), threads_);
    }
    seconds_answering += thread_seconds() - start;
  }

  void zero(gpu::Buffer& buffer, std::size_t offset, std::size_t size) override {
    if (launches_are_real) real_->zero(buffer, offset, size);
  }
  void finish() override {
    if (launches_are_real) real_->finish();
  }

 private:
  std::unique_ptr<gpu::Queue> real_;
  const std::uint8_t* input_ = nullptr;
  const NamedKernel* kernel_ = nullptr;
  std::size_t threads_ = 0;
  std::uint32_t count_ = 0;
};

class InstantRunner final : public gpu::Runner {
 public:
  explicit InstantRunner(std::unique_ptr<gpu::Runner> real) : real_(std::move(real)) {}

  std::unique_ptr<gpu::Buffer> allocate(std::size_t size) override { return real_->allocate(size); }
  std::unique_ptr<gpu::PinnedMemory> allocate_pinned(std::size_t size) override { return real_->allocate_pinned(size); }
  std::unique_ptr<gpu::Queue> make_queue() override { return std::make_unique<InstantQueue>(real_->make_queue()); }

  const gpu::Kernel& kernel(const gpu::Module& module, const std::string& entry) override {
    const gpu::Kernel& real = real_->kernel(module, entry);
    const std::lock_guard lock(mutex_);
    return kernels_.try_emplace(&real, real, entry).first->second;
  }

 private:
  std::unique_ptr<gpu::Runner> real_;
  std::mutex mutex_;
  std::map<const gpu::Kernel*, NamedKernel> kernels_;
};

}  // namespace

double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

gpu::Adapter answering_at_once(gpu::Adapter real) {
  real.open = [open = std::move(real.open)] { return std::make_unique<InstantRunner>(open()); };
  return real;
}

}  // namespace convoy::test
