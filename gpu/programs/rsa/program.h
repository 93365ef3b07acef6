// The RSA family of kernels, for the workloads of workloads/rsa/workload.h.
#pragma once

#include "gpu/program.h"

namespace convoy::gpu {

extern const ProgramType kRsaProgram;

}  // namespace convoy::gpu
