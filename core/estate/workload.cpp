#include "core/estate/workload.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <string>

#include "core/base/lasting.h"
#include "core/estate/portable/host.h"
#include "core/estate/portable/record.h"
#include "core/operations.h"

namespace convoy::estate {
namespace {

static_assert(sizeof(EstateRequest) == ESTATE_STRINGS * kBlockSize && sizeof(EstateResult) % kBlockSize == 0);
static_assert(sizeof(EstateRequest) + kEstateBuckets.back() + 2 * kBlockSize < 4 * ESTATE_WRITTEN);

constexpr std::size_t whole_blocks(std::size_t size) { return (size + kBlockSize - 1) & ~(kBlockSize - 1); }

// The middle of a bucket.
constexpr std::size_t typical_size(std::size_t limit) { return limit / 8 * 5; }

engine::Workload::Traits traits_of(Job job, std::size_t limit) {
  constexpr const char* kNames[] = {"estate-tweaes-128", "sestate-tweaes-128-6", "estate-twegift-128"};
  const double seconds_per_call = has_instructions_for(job.variant) ? 12e-9 : 220e-9;
  const std::size_t calls = 2 + 2 * typical_size(limit) / kBlockSize;
  const auto bucket = std::ranges::find(kEstateBuckets, limit) - kEstateBuckets.begin();
  return {.id = static_cast<std::uint16_t>(kFirstEstateId + 16 * job.variant + (job.opening ? 8 : 0) + bucket),
          .name = kNames[job.variant] + std::string(job.opening ? "-open-" : "-seal-") + std::to_string(limit),
          .operation = kEstate,
          .cpu_seconds = seconds_per_call * static_cast<double>(calls),
          .item_bytes = sizeof(EstateRequest) + sizeof(EstateResult) + 2 * limit + kBlockSize,
          .secret = true};
}

std::uint32_t code_of(Job job) { return job.variant + (job.opening ? ESTATE_OPENING : 0); }

// Returns the end of the last block.
std::uint8_t* copy_in_blocks(std::uint8_t* to, const std::uint8_t* from, std::size_t size) {
  if (size == 0) return to;
  std::uint8_t* end = to + whole_blocks(size);
  std::memset(end - kBlockSize, 0, kBlockSize);
  std::memcpy(to, from, size);
  return end;
}

}  // namespace

EstateWorkload::EstateWorkload(Job job, std::size_t limit)
    : Workload(traits_of(job, limit)), job_(job), limit_(limit) {}

const EstateWorkload& EstateWorkload::of(Job job, std::size_t bucket) {
  static Lasting<EstateWorkload> all[kVariantCount][2][kEstateBuckets.size()];
  return all[job.variant][job.opening][bucket].get([&] { return EstateWorkload(job, kEstateBuckets[bucket]); });
}

void EstateWorkload::encode(const Message& message, engine::RequestBuffer& requests) const {
  const std::size_t text_size = whole_blocks(message.size);
  const engine::Item item = requests.add(sizeof(EstateRequest) + whole_blocks(message.aad_size) + text_size,
                                         sizeof(EstateResult) + text_size);
  auto& request = item.request_as<EstateRequest>();
  request = {.aad_size = static_cast<std::uint32_t>(message.aad_size),
             .size = static_cast<std::uint32_t>(message.size),
             .job = code_of(job_)};
  std::memcpy(request.key.data(), message.key, kBlockSize);
  std::memcpy(request.nonce.data(), message.nonce, kBlockSize);
  if (job_.opening) std::memcpy(request.tag.data(), message.tag, kBlockSize);
  std::uint8_t* text = copy_in_blocks(item.request.data() + sizeof request, message.aad, message.aad_size);
  copy_in_blocks(text, message.input, message.size);
}

bool EstateWorkload::decode(const Message& message, const engine::Item& item) const {
  const auto& result = item.result_as<EstateResult>();
  if (!result.is_genuine) {
    std::fill_n(message.output, message.size, 0);
    return false;
  }
  std::copy_n(item.result.data() + sizeof result, message.size, message.output);
  if (!job_.opening) std::memcpy(message.tag, result.tag.data(), kBlockSize);
  return true;
}

bool EstateWorkload::is_well_formed(const engine::Item& item) const {
  if (item.request.size() < sizeof(EstateRequest)) return false;
  const auto& request = item.request_as<EstateRequest>();
  const std::size_t text_size = whole_blocks(request.size);
  return request.job == code_of(job_) && std::size_t{request.aad_size} + request.size <= limit_ &&
         item.request.size() == sizeof request + whole_blocks(request.aad_size) + text_size &&
         item.result.size() == sizeof(EstateResult) + text_size;
}

bool EstateWorkload::admit(const engine::Item& item) const {
  if (!is_well_formed(item)) return false;
  auto& request = item.request_as<EstateRequest>();
  request.request_nonce = 0;
  if (!job_.opening) request.tag = {};
  std::uint8_t* aad = item.request.data() + sizeof request;
  std::uint8_t* text = aad + whole_blocks(request.aad_size);
  std::fill(aad + request.aad_size, text, 0);
  std::fill(text + request.size, text + whole_blocks(request.size), 0);
  return true;
}

EstateWorkload::Sample EstateWorkload::make_sample(std::size_t aad_size, std::size_t size, bool is_forged) const {
  Sample sample = {};
  sample.aad.resize(aad_size);
  sample.input.resize(size);
  sample.output.resize(size);
  std::size_t start = aad_size + size + is_forged;
  for (const MutableBytes bytes :
       std::initializer_list<MutableBytes>{sample.key, sample.nonce, sample.aad, sample.input}) {
    std::iota(bytes.begin(), bytes.end(), static_cast<std::uint8_t>(start += 61));
  }
  const auto answer = [&](bool opening) {
    sample.verdict = static_cast<std::uint8_t>(
        estate_crypt_bytes(job_.variant, opening, sample.output.data(), sample.tag.data(), sample.key.data(),
                           sample.nonce.data(), sample.aad.data(), aad_size, sample.input.data(), size));
  };
  answer(false);
  if (job_.opening) {
    sample.input.swap(sample.output);
    sample.tag.back() ^= is_forged;
    answer(true);
  }
  return sample;
}

const std::vector<EstateWorkload::Sample>& EstateWorkload::samples() const {
  // A typical message, the canaries, every way of ending each string, and the longest message.
  return samples_.get([this]() -> std::vector<Sample> {
    return {make_sample(0, typical_size(limit_), false),
            make_sample(0, 5, false),
            make_sample(0, 5, true),
            make_sample(0, 0, false),
            make_sample(32, 0, false),
            make_sample(19, 0, false),
            make_sample(16, 34, false),
            make_sample(17, limit_ - 17, false)};
  });
}

void EstateWorkload::add_known_request(std::size_t number, engine::RequestBuffer& requests) const {
  const Sample& sample = samples()[number];
  EstateBlock tag = sample.tag;
  encode({sample.key.data(), sample.nonce.data(), sample.aad.data(), sample.aad.size(), sample.input.data(), nullptr,
          sample.input.size(), tag.data()},
         requests);
}

bool EstateWorkload::is_known_answer(std::size_t number, const engine::Item& item) const {
  const Sample& sample = samples()[number];
  EstateBlock tag = {};
  std::vector<std::uint8_t> output(sample.output.size());
  const bool verdict = decode({.output = output.data(), .size = output.size(), .tag = tag.data()}, item);
  return verdict == sample.verdict && output == sample.output && (job_.opening || tag == sample.tag);
}

}  // namespace convoy::estate
