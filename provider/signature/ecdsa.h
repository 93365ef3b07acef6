// ECDSA. Verification over P-256 is offloaded; signing and other curves are forwarded.
#pragma once

#include "provider/algorithms.h"

namespace convoy::provider {

void add_ecdsa(AlgorithmList& list);

}  // namespace convoy::provider
