// What P-256 adds to the list of workloads.
#pragma once

#include "core/algorithm.h"
#include "core/p256/workload.h"

namespace convoy::workloads {

inline Family p256_family() { return {{&p256_verify(), true}, {&p256_verify_frequent(), true}}; }

}  // namespace convoy::workloads
