// The work-group form of the RSA kernels, built for the host, where Valgrind can watch it and a test can read its local
// memory. Each thread is a fibre, which gives way to the next at every barrier.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/rsa/workload.h"
#include "gpu/kernels/rsa/layout.h"

namespace convoy::test {

// Runs a batch of one request on one team, and returns the local memory that it leaves. That starts as zeros.
std::vector<std::uint32_t> run_host_group(const rsa::RsaWorkload& workload, const std::uint32_t* input,
                                          rsa_receipt* output);

}  // namespace convoy::test
