// Divides an array into stretches of new keys and of keys that have tables, since the router treats the two apart.
#pragma once

#include <cstddef>
#include <span>

#include "convoy/p256.h"
#include "core/engine/workload.h"
#include "core/p256/cpu/table_store.h"

namespace convoy::p256 {

struct Stretch {
  std::size_t count;
  const engine::Workload& workload;
};

// The stretch that the items begin with. They are not empty, and follow `done` others. It looks at a bounded sample of
// them, and a wrong guess costs only time.
Stretch first_stretch(TableStore& tables, std::span<const convoy_p256_item> items, std::size_t done);

// The workload for all these items, by a like sample.
const engine::Workload& workload_for(TableStore& tables, std::span<const convoy_p256_item> items);

}  // namespace convoy::p256
