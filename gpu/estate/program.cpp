#include "gpu/estate/program.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "core/estate/portable/record.h"
#include "core/estate/workload.h"
#include "gpu/word_sums.h"

namespace convoy::gpu {
namespace {

using engine::Item;
using estate::EstateResult;
using estate::EstateWorkload;
using estate::kBlockSize;

constexpr std::size_t kMostMessages = 1 << 14;  // The host is the bottleneck, and a batch this size stays in its cache.
constexpr std::size_t kMostBytes = 64 << 20;    // Of requests and results. The staging takes about half of that.

constexpr std::size_t kBlockWords = kBlockSize / sizeof(u32);
constexpr std::size_t kHeadWords = ESTATE_STRINGS * kBlockWords;

// One batch in the channel's staging, laid out as record.h says. Packing and checking are all that the host pays for a
// message, so each touches a record once.
class Batch {
 public:
  Batch(bool opening, Staging& staging, std::size_t count, std::size_t record_bytes)
      : input_visits_(opening ? 1 : 2),
        threads_((count + ESTATE_GROUP_SIZE - 1) / ESTATE_GROUP_SIZE * ESTATE_GROUP_SIZE),
        words_(staging.reserve<u32>(threads_ + record_bytes / sizeof(u32))),
        first_nonce_(Channel::fresh_nonces(count)) {
    std::ranges::fill(words_.subspan(count, threads_ - count), 0);
    sent_.reserve(count);
  }

  LaunchShape shape() const { return {threads_, ESTATE_GROUP_SIZE}; }
  u32 blocks() const { return static_cast<u32>(words_.size() / kBlockWords); }

  void pack(const Item& item) {
    u32* record = words_.data() + packed_;
    const u32 nonce = first_nonce_ + static_cast<u32>(sent_.size());
    std::memcpy(record, item.request.data(), item.request.size());
    record[ESTATE_REQUEST_NONCE] = nonce;
    words_[sent_.size()] = static_cast<u32>(packed_ / kBlockWords);
    const auto [text, end] = text_of(item);
    sent_.push_back(checksum_start(nonce) + sum(record, 0, text, 0) + input_visits_ * sum(record, text, end, 0));
    packed_ += end;
  }

  // Items must come in the order in which they were packed.
  void unpack(const Item& item) {
    const u32* record = words_.data() + unpacked_;
    const u32* receipt = record + ESTATE_KEY * kBlockWords;
    const auto [text, end] = text_of(item);
    const u64 due = sent_[answered_++] + (3 - input_visits_) * sum(record, text, end, ESTATE_WRITTEN) +
                    sum(record, ESTATE_TAG * kBlockWords, kHeadWords, ESTATE_WRITTEN) +
                    checksum_term(ESTATE_WRITTEN + ESTATE_KEY * kBlockWords, receipt[ESTATE_GENUINE]);
    if (due != (receipt[ESTATE_CHECKSUM_LOW] | u64{receipt[ESTATE_CHECKSUM_HIGH]} << 32)) {
      throw std::runtime_error("an ESTATE result has the wrong checksum");
    }
    auto& result = item.result_as<EstateResult>();
    result.is_genuine = receipt[ESTATE_GENUINE];
    std::memcpy(result.tag.data(), record + ESTATE_TAG * kBlockWords, kBlockSize);
    std::memcpy(item.result.data() + sizeof result, record + text, (end - text) * sizeof(u32));
    unpacked_ += end;
  }

 private:
  // Where the text starts and ends in an item's record, in words.
  static std::pair<std::size_t, std::size_t> text_of(const Item& item) {
    const std::size_t end = item.request.size() / sizeof(u32);
    return {end - (item.result.size() - sizeof(EstateResult)) / sizeof(u32), end};
  }

  // The checksum's terms for some whole blocks of a record.
  static u64 sum(const u32* record, std::size_t first, std::size_t end, std::size_t position_base) {
    return sum_words(bytes_of(std::span(record + first, record + end)), static_cast<u32>(position_base + first));
  }

  const u64 input_visits_;  // The plaintext is visited twice, and the ciphertext once.
  const std::size_t threads_;
  const std::span<u32> words_;
  const u32 first_nonce_;
  std::size_t packed_ = threads_, unpacked_ = threads_, answered_ = 0;
  SecretVector<u64> sent_;  // For each record, the checksum's terms for the request.
};

class EstateProgram final : public Program {
 public:
  explicit EstateProgram(Runner& runner) : runner_(runner) {}

  void prepare(const engine::Workload& workload, Channel& /*channel*/) override {
    kernel_for(static_cast<const EstateWorkload&>(workload).job());
  }

  void run(const engine::Workload& workload, std::span<Item> items, Channel& channel) override {
    const estate::Job job = static_cast<const EstateWorkload&>(workload).job();
    engine::RequestBuffer requests;
    std::vector<Item> canaries;
    if (job.opening) {
      for (const std::size_t number : EstateWorkload::kCanaries) workload.add_known_request(number, requests);
      canaries = {requests[0], requests[1]};
    }
    const auto each_item = [&](const auto& visit) {
      std::ranges::for_each(items, visit);
      std::ranges::for_each(canaries, visit);
    };

    std::size_t record_bytes = 0;
    each_item([&](const Item& item) { record_bytes += item.request.size(); });
    Staging& staging = channel.input();
    Batch batch(job.opening, staging, items.size() + canaries.size(), record_bytes);
    each_item([&](const Item& item) { batch.pack(item); });

    staging.upload();
    channel.queue().launch(kernel_for(job), batch.shape(), {staging.buffer()}, batch.blocks());
    staging.download();
    staging.wipe_device();
    channel.queue().finish();

    each_item([&](const Item& item) { batch.unpack(item); });
    staging.wipe_host();
    for (std::size_t i = 0; i < canaries.size(); ++i) {
      if (!workload.is_known_answer(EstateWorkload::kCanaries[i], canaries[i])) {
        throw std::runtime_error("an ESTATE canary has the wrong answer");
      }
    }
  }

 private:
  const Kernel& kernel_for(estate::Job job) {
    return runner_.kernel(module_named("estate"),
                          job.variant == CONVOY_ESTATE_TWEGIFT_128 ? "estate_gift" : "estate_aes");
  }

  Runner& runner_;
};

std::size_t capacity(const engine::Workload& workload, const Adapter& /*adapter*/) {
  const engine::Workload::Traits& traits = workload.traits();
  return traits.operation == kEstate ? std::min(kMostMessages, kMostBytes / traits.item_bytes) : 0;
}

std::unique_ptr<Program> make(Runner& runner, const Adapter& /*adapter*/) {
  return std::make_unique<EstateProgram>(runner);
}

}  // namespace

ProgramType estate_program() { return {capacity, make}; }

}  // namespace convoy::gpu
