// Sealing or opening one ESTATE message. Each variant, direction and bucket of lengths is a workload, so the threads of
// a batch take the same path, and none runs much longer than the rest.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/derived.h"
#include "core/engine/workload.h"
#include "core/estate/message.h"

namespace convoy::estate {

// The most bytes of associated data and text together in each bucket. Anything longer stays on the CPU, since a chain
// is serial and one GPU thread is slow.
inline constexpr std::array<std::size_t, 4> kEstateBuckets = {128, 512, 2048, 8192};

using EstateBlock = std::array<std::uint8_t, kBlockSize>;

// The head of a record of core/estate/portable/record.h. The two strings follow, each filled to whole blocks with
// zeros.
struct EstateRequest {
  std::uint32_t request_nonce;  // Left for the device's program to choose.
  std::uint32_t aad_size;
  std::uint32_t size;
  std::uint32_t job;
  EstateBlock key;
  EstateBlock nonce;
  EstateBlock tag;
};

// The text follows, in whole blocks.
struct alignas(kBlockSize) EstateResult {
  EstateBlock tag;
  std::uint32_t is_genuine;
};

class EstateWorkload final : public engine::Workload {
 public:
  // Short known answers. When opening, the first is genuine and the second is not.
  static constexpr std::array<std::size_t, 2> kCanaries = {1, 2};

  // The index into kEstateBuckets, which is past the end for a message that no workload covers.
  static std::size_t bucket_of(const Message& message) {
    return std::ranges::lower_bound(kEstateBuckets, message.aad_size + message.size) - kEstateBuckets.begin();
  }

  static const EstateWorkload& of(Job job, std::size_t bucket);

  Job job() const { return job_; }

  void encode(const Message& message, engine::RequestBuffer& requests) const;

  // Writes the message's output, and its tag when sealing. Returns the verdict, as crypt gives it.
  bool decode(const Message& message, const engine::Item& item) const;

  bool is_well_formed(const engine::Item& item) const override;
  bool admit(const engine::Item& item) const override;

  std::size_t known_answer_count() const override { return samples().size(); }
  void add_known_request(std::size_t number, engine::RequestBuffer& requests) const override;
  bool is_known_answer(std::size_t number, const engine::Item& item) const override;

 private:
  // A request, and the answer that the CPU gives.
  struct Sample {
    EstateBlock key, nonce, tag;
    std::vector<std::uint8_t> aad, input, output;
    std::uint8_t verdict;
  };

  EstateWorkload(Job job, std::size_t limit);

  Sample make_sample(std::size_t aad_size, std::size_t size, bool is_forged) const;
  const std::vector<Sample>& samples() const;

  const Job job_;
  const std::size_t limit_;
  Derived<std::vector<Sample>> samples_;
};

}  // namespace convoy::estate
