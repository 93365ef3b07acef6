// RSA on the lanes: private operations of every size, and public ones up to 4,096 bits. Any keys may share a batch.
#pragma once

#include <span>

#include "batch/parcel.h"
#include "cpu/vector/lanes.h"
#include "workloads/rsa.h"

namespace convoy::vector {

bool can_run(const workloads::RsaWorkload& workload);

// Leaves no secret on the stack or in the exponentiator. Throws if a private result fails its check, unless the key is
// to blame, in which case the item is declined.
void run_rsa(Exponentiator& lanes, const workloads::RsaWorkload& workload, std::span<batch::Item> items);

}  // namespace convoy::vector
