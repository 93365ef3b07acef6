// A GPU that answers at once, for timing the host's side of a batch. Its answers are wrong, but pass the host's checks.
#pragma once

#include "gpu/runner.h"

namespace convoy::test {

// Whether this thread's launches go to the real adapter after all, as those of a self-test must.
inline thread_local bool launches_are_real = true;

// The CPU time that this thread has spent on making up answers.
inline thread_local double seconds_answering = 0;

double thread_seconds();

// Serves one RSA key, and of ESTATE only sealing without associated data.
gpu::Adapter answering_at_once(gpu::Adapter real);

}  // namespace convoy::test
