// ESTATE written plainly from its definition, byte by byte and bit by bit. It shares nothing with the product.
//
// It follows the known answers, in which the six-round cipher ends with a full round under round key 10. The
// pseudo-code in Park and Seo (Sensors 21(6):1987, 2021) absorbs the message where it means the associated data, uses
// wrong round keys, runs 45 GIFT rounds and never undoes its table shuffle. Its TweAES variants match no known answer.
#pragma once

#include "convoy/estate.h"
#include "test/support/data.h"

namespace convoy::test {

// The ciphertext followed by the tag.
Data model_seal(convoy_estate_variant variant, const Data& key, const Data& nonce, const Data& aad,
                const Data& message);

}  // namespace convoy::test
