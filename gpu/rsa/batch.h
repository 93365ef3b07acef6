// One batch of RSA requests on its way through a kernel.
#pragma once

#include <cstddef>
#include <span>

#include "core/rsa/workload.h"
#include "gpu/channel.h"
#include "gpu/rsa/key_cache.h"

namespace convoy::gpu {

struct RsaLaunch {
  const Kernel& kernel;
  std::size_t team_size;  // The threads that share a request.
  std::size_t group_size;
};

// Fills in every item's result, or throws and fills in none. Declines those whose key has a false prime. Private
// operations need the cache, and others take null.
void run_rsa_batch(const rsa::RsaWorkload& workload, std::span<engine::Item> items, const RsaLaunch& launch,
                   RsaKeyCache* cache, Channel& channel);

}  // namespace convoy::gpu
