// Where callers and routes meet the key tables. They say what is about to be verified, or what has been, and this
// decides what that earns. Only the verifier, which reads the tables anyway, credits the store itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "convoy/p256.h"
#include "core/p256/workload.h"

namespace convoy::p256 {

// By whether the request's key has a table.
const engine::Workload& workload_for(const P256Request& request);

// How to verify the first `count` items of an array.
struct Plan {
  std::size_t count;
  const engine::Workload& workload;
  std::vector<std::uint32_t> order;  // Their indexes, or none if their own order is as good.
};

// The items are not empty, and follow `done` others. Builds the tables that those in the plan will pay for.
Plan plan_for(std::span<const convoy_p256_item> items, std::size_t done);

// For a request that the default provider has answered.
void note_answered_by_default(const P256Request& request) noexcept;

// For the workloads, when a GPU or the service has answered.
void note_answered_elsewhere(const engine::Workload& workload, std::span<const engine::Item> items,
                             std::size_t route) noexcept;

}  // namespace convoy::p256
