// The RSA family of kernels, for the workloads of core/rsa/workload.h.
#pragma once

#include "gpu/program.h"

namespace convoy::gpu {

ProgramType rsa_program();

}  // namespace convoy::gpu
