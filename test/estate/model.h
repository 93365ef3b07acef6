// ESTATE written plainly from its definition, byte by byte and bit by bit. It shares nothing with the product.
#pragma once

#include "convoy/estate.h"
#include "test/support/data.h"

namespace convoy::test {

// The ciphertext followed by the tag.
Data model_seal(convoy_estate_variant variant, const Data& key, const Data& nonce, const Data& aad,
                const Data& message);

}  // namespace convoy::test
