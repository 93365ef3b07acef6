// Messages with known answers, and the checks that every way of computing ESTATE must pass.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/estate/cpu/estate.h"
#include "test/support/data.h"

namespace convoy::test {

struct EstateVariant {
  estate::Variant id;
  const char* cipher;  // Its name in OpenSSL.
  const char* folder;  // Its name in the NIST competition, and so among the outside vectors.
};

inline constexpr EstateVariant kEstateVariants[] = {
    {CONVOY_ESTATE_TWEAES_128, "ESTATE-TWEAES-128", "estatetweaes128v1"},
    {CONVOY_SESTATE_TWEAES_128_6, "SESTATE-TWEAES-128-6", "sestatetweaes128v1"},
    {CONVOY_ESTATE_TWEGIFT_128, "ESTATE-TWEGIFT-128", "estatetwegift128v1"}};

struct EstateCase {
  Data key, nonce, aad, plaintext, ciphertext, tag;
};
using EstateCases = std::vector<EstateCase>;

// Random inputs with the model's answer.
EstateCase make_case(Random& random, estate::Variant variant, std::size_t aad_size, std::size_t size);

// Every way of ending each string, and both ends of each bucket of lengths that a GPU takes.
EstateCases made_cases(estate::Variant variant);

// The outside vectors, without the designers' mistaken answer for empty input. Nothing if they are absent.
std::optional<EstateCases> outside_cases(const EstateVariant& variant);

// One case for each bit of a short message's nonce, associated data, ciphertext and tag, with that bit flipped.
EstateCases flipped_cases(estate::Variant variant);

// Has the contract of estate::crypt.
using Crypt = std::function<void(estate::Job, std::span<const estate::Message>, std::uint8_t* verdicts)>;

// Seals each case once and opens it once, every second one in place.
void expect_answers(const Crypt& crypt, estate::Variant variant, const EstateCases& cases);

// Opens each case once, and expects a refusal and zeros.
void expect_refusals(const Crypt& crypt, estate::Variant variant, const EstateCases& cases);

}  // namespace convoy::test
