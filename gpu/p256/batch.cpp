#include "gpu/p256/batch.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

#include "core/p256/known_requests.h"
#include "gpu/channel.h"
#include "gpu/word_sums.h"

namespace convoy::gpu {
namespace {

using p256::P256KeyForm;
using p256::P256Request;
using p256::P256Verdict;

static_assert(offsetof(p256_job, key.form) == offsetof(P256Request, key_form) &&
              offsetof(p256_job, key.nonce) == sizeof(P256Request));
static_assert(P256KeyForm{P256_COMPRESSED_EVEN} == P256KeyForm::kCompressedEven &&
              P256KeyForm{P256_COMPRESSED_ODD} == P256KeyForm::kCompressedOdd &&
              P256KeyForm{P256_UNCOMPRESSED} == P256KeyForm::kUncompressed);
static_assert(P256Verdict{P256_VALID} == P256Verdict::kValid &&
              P256Verdict{P256_INVALID_SIGNATURE} == P256Verdict::kInvalidSignature &&
              P256Verdict{P256_INVALID_KEY} == P256Verdict::kInvalidKey);

constexpr P256Request kGoodCanary = p256::kP256GeneratorRequest;

constexpr P256Request kBadCanary = [] {
  P256Request request = kGoodCanary;
  request.digest[0] ^= 1;
  return request;
}();

constexpr std::size_t kLookahead = 32;

// The checksum's terms for a request's five numbers.
u64 numbers_checksum(const P256Request& request) {
  return sum_words({reinterpret_cast<const std::uint8_t*>(&request), offsetof(P256Request, key_form)}, 0);
}

void fill_job(p256_job& job, const P256Request& request, std::uint32_t nonce, const P256KeyTable* table) {
  std::memcpy(&job, &request, sizeof request);
  job.key.nonce = nonce;
  job.key.slot = table ? table->slot : P256_NO_SLOT;
  job.key.seal = table ? table->seal : nonce;
}

}  // namespace

p256_job p256_table_job(const P256KeyTable& table) {
  p256_job job;
  fill_job(job, {.key_x = table.key.x, .key_y = table.key.y, .key_form = P256KeyForm::kUncompressed}, table.seal,
           &table);
  job.signature.digest.limb[0] = static_cast<u32>(p256_key_checksum(&job.key));
  return job;
}

P256Batch::P256Batch(std::span<p256_job> jobs, std::span<engine::Item> items, const P256KeyCache::Reader& reader)
    : jobs_(jobs), sent_(jobs.size()), first_nonce_(Channel::fresh_nonces(jobs.size())) {
  const std::size_t last = jobs.size() - 1;
  std::size_t front = 1;
  std::size_t back = last;
  // Looking up a few keys at a time lets their cache misses overlap, and brings the requests in for the packing.
  std::array<const P256KeyTable*, kLookahead> tables;
  for (std::size_t first = 0; first < items.size(); first += tables.size()) {
    const auto some = items.subspan(first, std::min(tables.size(), items.size() - first));
    for (std::size_t i = 0; i < some.size(); ++i) {
      __builtin_prefetch(some[i].request.data());
      tables[i] = reader.find(some[i].request_as<const P256Request>());
    }
    for (std::size_t i = 0; i < some.size(); ++i) {
      pack(tables[i] ? --back : front++, some[i].request_as<const P256Request>(), tables[i], &some[i]);
    }
  }
  // Each canary goes its neighbour's way, so it tries a path that is in use and makes the batch no slower.
  const bool any_new = front > 1;
  const bool all_new = any_new && back == last;
  pack(0, kGoodCanary, any_new ? nullptr : &reader.generator(), nullptr);
  pack(last, kBadCanary, all_new ? nullptr : &reader.generator(), nullptr);
  new_keys_ = static_cast<std::uint32_t>(all_new ? jobs.size() : any_new ? front : 0);
}

inline void P256Batch::pack(std::size_t place, const P256Request& request, const P256KeyTable* table,
                            engine::Item* item) {
  p256_job& job = jobs_[place];
  fill_job(job, request, first_nonce_ + static_cast<std::uint32_t>(place), table);
  sent_[place] = {numbers_checksum(request) + p256_labels_checksum(&job.key), item};
}

std::vector<const P256Request*> P256Batch::unpack(std::span<const p256_result> results,
                                                  const p256_header& header) const {
  std::vector<const P256Request*> without_table;
  without_table.reserve(new_keys_);
  for (std::size_t place = 0; place < sent_.size(); ++place) {
    const p256_result result = results[place];
    const auto [checksum, item] = sent_[place];
    // A large batch has left the cache since it was packed.
    if (const engine::Item* later = sent_[std::min(place + kLookahead, sent_.size() - 1)].item) {
      __builtin_prefetch(later->result.data());
    }
    if (result.checksum != checksum + p256_verdict_checksum(result.verdict, header.checksum)) {
      throw std::runtime_error("a P-256 result has the wrong checksum");
    }
    if (result.verdict < P256_VALID || result.verdict > P256_INVALID_KEY) {
      throw std::runtime_error("a P-256 sum left the curve: a table or the arithmetic is damaged");
    }
    if (item) {
      item->result_as<p256::P256Result>().verdict = P256Verdict{result.verdict};
      if (place < new_keys_ && result.verdict != P256_INVALID_KEY)
        without_table.push_back(&item->request_as<const P256Request>());
    } else if (result.verdict != (place == 0 ? P256_VALID : P256_INVALID_SIGNATURE)) {
      throw std::runtime_error("a P-256 canary got the wrong verdict");
    }
  }
  return without_table;
}

}  // namespace convoy::gpu
