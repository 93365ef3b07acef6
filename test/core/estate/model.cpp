#include "test/core/estate/model.h"

#include <algorithm>
#include <array>
#include <bit>

namespace convoy::test {
namespace {

using Byte = std::uint8_t;
using Block = std::array<Byte, 16>;
using Number = unsigned __int128;

unsigned expand(unsigned tweak) { return tweak | (std::popcount(tweak) % 2 ? tweak ^ 15 : tweak) << 4; }

Byte multiply(unsigned a, unsigned b) {
  unsigned product = 0;
  for (; b; b >>= 1, a = a << 1 ^ (a & 0x80 ? 0x11B : 0)) product ^= b & 1 ? a : 0;
  return static_cast<Byte>(product);
}

const std::array<Byte, 256> kSbox = [] {
  std::array<Byte, 256> box{};
  for (unsigned x = 0; x < 256; ++x) {
    Byte inverse = 0;
    while (x != 0 && multiply(x, inverse) != 1) ++inverse;
    box[x] = 0x63;
    for (int count = 0; count < 5; ++count) box[x] ^= std::rotl(inverse, count);
  }
  return box;
}();

Block aes(const Block& key, unsigned tweak, Block x, int rounds) {
  std::array<Block, 11> keys = {key};
  for (Byte i = 1, constant = 1; i <= 10; ++i, constant = multiply(constant, 2)) {
    for (int j = 0; j < 16; ++j) {
      const Byte addend = j < 4 ? kSbox[keys[i - 1][12 + (j + 1) % 4]] : keys[i][j - 4];
      keys[i][j] = static_cast<Byte>(keys[i - 1][j] ^ addend ^ (j == 0 ? constant : 0));
    }
  }
  for (int j = 0; j < 16; ++j) x[j] ^= key[j];
  for (int round = 1; round <= rounds; ++round) {
    Block shifted;
    for (int j = 0; j < 16; ++j) shifted[j] = kSbox[x[(j + 4 * (j % 4)) % 16]];
    for (int j = 0; j < 16; ++j) {
      const auto below = [&](int rows) { return shifted[j / 4 * 4 + (j + rows) % 4]; };
      x[j] = round == 10 ? below(0) : multiply(below(0), 2) ^ multiply(below(1), 3) ^ below(2) ^ below(3);
      x[j] ^= keys[round == rounds ? 10 : round][j];
      if (round % 2 == 0 && round < rounds) x[j] ^= static_cast<Byte>(expand(tweak) >> j & 1);
    }
  }
  return x;
}

Block gift(const Block& key, unsigned tweak, const Block& block) {
  constexpr Byte kImages[] = {1, 10, 4, 12, 6, 15, 3, 9, 2, 13, 11, 7, 5, 0, 8, 14};
  auto x = std::bit_cast<Number>(block), k = std::bit_cast<Number>(key);
  unsigned constant = 0;
  for (int round = 1; round <= 40; ++round) {
    Number moved = 0;
    for (int p = 0; p < 128; ++p) {
      const Number bit = kImages[x >> (p / 4 * 4) & 15] >> p % 4 & 1;
      moved |= bit << (4 * (p / 16) + 32 * ((3 * (p % 16 / 4) + p % 4) % 4) + p % 4);
    }
    constant = (constant << 1 & 63) | ((constant >> 5 ^ constant >> 4 ^ 1) & 1);
    x = moved ^ Number { 1 } << 127;
    for (int j = 0; j < 32; ++j) {
      const unsigned tweak_bit = round % 5 == 0 && round < 40 ? expand(tweak) >> j % 8 & 1 : 0;
      x ^= (tweak_bit | (k >> j & 1) << 1 | (k >> (64 + j) & 1) << 2 | (constant >> j & 1) << 3) << 4 * j;
    }
    k = k >> 32 | Number{std::rotr(static_cast<std::uint16_t>(k), 12)} << 96 |
        Number{std::rotr(static_cast<std::uint16_t>(k >> 16), 2)} << 112;
  }
  return std::bit_cast<Block>(x);
}

Block to_block(const Data& data) {
  Block block;
  std::copy_n(data.begin(), block.size(), block.begin());
  return block;
}

}  // namespace

Data model_seal(convoy_estate_variant variant, const Data& key, const Data& nonce, const Data& aad,
                const Data& message) {
  const auto full = [&](unsigned tweak, const Block& x) {
    return variant == CONVOY_ESTATE_TWEGIFT_128 ? gift(to_block(key), tweak, x) : aes(to_block(key), tweak, x, 10);
  };
  const auto inner = [&](unsigned tweak, const Block& x) {
    return variant == CONVOY_SESTATE_TWEAES_128_6 ? aes(to_block(key), 15, x, 6) : full(tweak, x);
  };

  Block tag = aad.empty() && message.empty() ? full(8, to_block(nonce)) : inner(1, to_block(nonce));
  const auto absorb = [&](const Data& string, unsigned tweak) {
    for (std::size_t i = 0; i < string.size(); ++i) {
      if (i > 0 && i % 16 == 0) tag = inner(0, tag);
      tag[i % 16] ^= string[i];
    }
    const std::size_t rest = string.size() % 16;
    if (rest != 0) tag[rest] ^= 1;
    if (!string.empty()) tag = full(rest != 0 ? tweak + 1 : tweak, tag);
  };
  absorb(aad, message.empty() ? 6 : 2);
  absorb(message, 4);

  Data sealed = message;
  Block stream = tag;
  for (std::size_t i = 0; i < sealed.size(); ++i) {
    if (i % 16 == 0) stream = full(0, stream);
    sealed[i] ^= stream[i % 16];
  }
  for (const Byte byte : tag) sealed.push_back(byte);
  return sealed;
}

}  // namespace convoy::test
