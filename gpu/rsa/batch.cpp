#include "gpu/rsa/batch.h"

#include <cstring>
#include <optional>
#include <stdexcept>
#include <unordered_map>
#include <vector>

#include "gpu/launch_limit.h"
#include "gpu/rsa/packing.h"

namespace convoy::gpu {
namespace {

using rsa::Limbs;
using rsa::MutableLimbs;
using rsa::RsaKey;
using rsa::RsaKind;

constexpr std::size_t kTaskWords = sizeof(rsa_task) / 4;
constexpr std::size_t kReceiptWords = sizeof(rsa_receipt) / 4;

// Bad arithmetic has a good checksum, so known requests ride along. A private operation checks itself, and a verdict
// needs a match and a mismatch.
std::size_t canary_count(RsaKind kind) {
  if (kind == RsaKind::kPrivate) return 0;
  return kind == RsaKind::kProductCheck ? 2 : 1;
}

// In one launch. LaunchLimit bounds the time that this takes over all the launches of a batch.
constexpr std::size_t kMostKeysExamined = 4;

class Batch {
 public:
  Batch(const rsa::RsaWorkload& workload, std::span<engine::Item> items, RsaKeyCache* cache, Channel& channel)
      : workload_(workload),
        limbs_(static_cast<std::uint32_t>(workload.limbs())),
        result_limbs_(workload.kind() == RsaKind::kProductCheck ? 0 : limbs_),
        items_(items.begin(), items.end()),
        asked_(items),
        channel_(channel) {
    if (cache) lease_.emplace(*cache);
    for (std::size_t number = 0; number < canary_count(workload.kind()); ++number) {
      workload.add_known_request(number, canaries_);
    }
    for (std::size_t number = 0; number < canaries_.size(); ++number) items_.push_back(canaries_[number]);
  }

  void run(const RsaLaunch& launch) {
    const MutableLimbs input = channel_.input().reserve<std::uint32_t>(place_keys());
    const Limbs output = channel_.output().reserve<std::uint32_t>(items_.size() * (kReceiptWords + result_limbs_));
    pack_keys(input);
    pack_requests(input);
    execute(launch);
    const std::span receipts(reinterpret_cast<const rsa_receipt*>(output.data()), items_.size());
    const Limbs results = output.subspan(items_.size() * kReceiptWords);
    check(receipts, results);
    if (workload_.kind() == RsaKind::kPrivate) excuse_failures(receipts);
    deliver(receipts, results);
    if (workload_.traits().secret) channel_.output().wipe_host();
    if (lease_) lease_->finish();
  }

 private:
  struct PlacedKey {
    const RsaKey* key;
    bool is_cached;
    std::uint32_t offset;
    std::uint64_t checksum;
  };

  // Finds each distinct key in the cache, or gives it room after the tasks. Returns the length of the input.
  std::size_t place_keys() {
    std::unordered_map<const RsaKey*, std::uint32_t> indexes;
    std::size_t end = items_.size() * kTaskWords;
    std::size_t operand_words = 0;
    key_indexes_.reserve(items_.size());
    for (const engine::Item& item : items_) {
      const RsaKey* key = &rsa::rsa_key_of(item);
      const auto [entry, is_new] = indexes.try_emplace(key, static_cast<std::uint32_t>(keys_.size()));
      key_indexes_.push_back(entry->second);
      operand_words += rsa::rsa_operands(item).size();
      if (!is_new) continue;
      if (const auto hit = lease_ ? lease_->find(*key) : std::nullopt) {
        keys_.push_back({key, true, hit->offset, hit->checksum});
      } else {
        keys_.push_back({key, false, static_cast<std::uint32_t>(end)});
        end += packed_key_words(workload_);
      }
    }
    first_operand_ = (end + 31) / 32 * 32;  // A number then spans the fewest cache lines.
    return first_operand_ + operand_words;
  }

  void pack_keys(MutableLimbs input) {
    for (PlacedKey& placed : keys_) {
      if (placed.is_cached) continue;
      const MutableLimbs packed = input.subspan(placed.offset, packed_key_words(workload_));
      pack_key(packed, workload_, *placed.key);
      placed.checksum = sum_limbs(packed, 0);
      if (lease_) lease_->offer(*placed.key, packed, placed.checksum, channel_.queue());
    }
  }

  void pack_requests(MutableLimbs input) {
    std::uint32_t nonce = Channel::fresh_nonces(items_.size());
    auto offset = static_cast<std::uint32_t>(first_operand_);
    sent_checksums_.reserve(items_.size());
    for (std::size_t i = 0; i < items_.size(); ++i) {
      const Limbs operands = rsa::rsa_operands(items_[i]);
      const PlacedKey& key = keys_[key_indexes_[i]];
      rsa_task task{nonce++, key.offset, key.is_cached, offset, static_cast<std::uint32_t>(operands.size()) / limbs_};
      task.seal = rsa_task_seal(&task, limbs_);
      std::memcpy(&input[i * kTaskWords], &task, sizeof(task));
      std::ranges::copy(operands, &input[offset]);
      offset += static_cast<std::uint32_t>(operands.size());
      sent_checksums_.push_back(checksum_start(task.nonce) + key.checksum + sum_limbs(operands, RSA_SUM_OPERANDS) +
                                checksum_term(RSA_SUM_OPERAND_COUNT, task.operand_count));
    }
  }

  void execute(const RsaLaunch& launch) {
    Staging& input = channel_.input();
    Staging& output = channel_.output();
    Queue& queue = channel_.queue();
    const LaunchShape threads{items_.size() * launch.team_size, launch.group_size};
    const auto shape = static_cast<std::uint32_t>(items_.size() * RSA_SHAPE_REQUEST + launch.team_size);
    input.upload();
    if (lease_) {
      queue.launch(launch.kernel, threads, {input.buffer(), &lease_->buffer(), output.buffer()}, shape);
    } else {
      queue.launch(launch.kernel, threads, {input.buffer(), output.buffer()}, shape);
    }
    output.download();
    if (workload_.traits().secret) {
      input.wipe_device();
      output.wipe_device();
    }
    queue.finish();
    if (workload_.traits().secret) input.wipe_host();
  }

  void require(bool holds, const char* fault) const {
    if (!holds) throw std::runtime_error(workload_.traits().name + ": " + fault);
  }

  void check(std::span<const rsa_receipt> receipts, Limbs results) const {
    for (std::size_t i = 0; i < items_.size(); ++i) {
      const std::uint64_t received = checksum_term(RSA_SUM_VERDICT, receipts[i].verdict) +
                                     sum_limbs(results.subspan(i * result_limbs_, result_limbs_), RSA_SUM_RESULT);
      require(receipts[i].checksum == sent_checksums_[i] + received, "a result does not match its checksum");
    }
    for (std::size_t i = asked_.size(); i < items_.size(); ++i) {
      copy_result(i, receipts, results);
      require(workload_.is_known_answer(i - asked_.size(), items_[i]), "a canary got the wrong answer");
    }
  }

  // A failed private operation is the device's fault unless its key is to blame, or anyone who could import a key could
  // have the device set aside. After several bad keys, further failures go to the CPU unexamined.
  void excuse_failures(std::span<const rsa_receipt> receipts) const {
    std::size_t examined = 0;
    for (std::size_t i = 0; i < asked_.size() && examined < kMostKeysExamined; ++i) {
      const RsaKey& key = rsa::rsa_key_of(asked_[i]);
      if (receipts[i].verdict == 1 || key.has_false_prime()) continue;
      const Limbs operands = rsa::rsa_operands(asked_[i]);
      LaunchLimit::if_time_allows([&] {
        require(key.is_to_blame_var(operands.first(limbs_), operands.last(limbs_)),
                "a result failed its check against the public key");
      });
      ++examined;
    }
  }

  void deliver(std::span<const rsa_receipt> receipts, Limbs results) const {
    for (std::size_t i = 0; i < asked_.size(); ++i) {
      asked_[i].declined = result_limbs_ && receipts[i].verdict != 1;
      if (!asked_[i].declined) copy_result(i, receipts, results);
    }
  }

  void copy_result(std::size_t i, std::span<const rsa_receipt> receipts, Limbs results) const {
    const Limbs result =
        result_limbs_ ? results.subspan(i * result_limbs_, result_limbs_) : Limbs(&receipts[i].verdict, 1);
    std::ranges::copy(result, rsa::rsa_result(items_[i]).begin());
  }

  const rsa::RsaWorkload& workload_;
  const std::uint32_t limbs_;
  const std::size_t result_limbs_;   // 0 where the verdict is the result.
  std::vector<engine::Item> items_;  // The caller's, and then any canaries.
  const std::span<engine::Item> asked_;
  Channel& channel_;
  engine::RequestBuffer canaries_;
  std::optional<RsaKeyCache::Lease> lease_;
  SecretVector<PlacedKey> keys_;
  std::vector<std::uint32_t> key_indexes_;
  std::size_t first_operand_ = 0;
  SecretVector<std::uint64_t> sent_checksums_;
};

}  // namespace

void run_rsa_batch(const rsa::RsaWorkload& workload, std::span<engine::Item> items, const RsaLaunch& launch,
                   RsaKeyCache* cache, Channel& channel) {
  Batch(workload, items, cache, channel).run(launch);
}

}  // namespace convoy::gpu
