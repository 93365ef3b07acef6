// The three variants of ESTATE as EVP ciphers.
#pragma once

#include "provider/algorithms.h"

namespace convoy::provider {

void add_estate(AlgorithmList& list);

}  // namespace convoy::provider
