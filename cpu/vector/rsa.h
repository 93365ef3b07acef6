// RSA on the lanes: private operations of every size, and public ones up to 4,096 bits. Any keys may share a batch.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "batch/request_buffer.h"
#include "cpu/vector/lanes.h"
#include "workloads/rsa/workload.h"

namespace convoy::vector {

// What a stream keeps between batches. None of it is secret.
struct RsaLanes {
  Exponentiator exponentiator;
  // Recent keys whose moduli were found safe, each in the slot that its serial number picks.
  std::array<std::uint64_t, 1024> safe_serials{};
};

bool can_run(const workloads::RsaWorkload& workload);

// Declines an item if the lanes cannot compute with its key, and throws if a private result fails its check for any
// other reason. Leaves no secret on the stack or in `lanes`.
void run_rsa(RsaLanes& lanes, const workloads::RsaWorkload& workload, std::span<batch::Item> items);

}  // namespace convoy::vector
