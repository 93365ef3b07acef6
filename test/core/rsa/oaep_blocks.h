// OAEP blocks for SHA-256 and no label, built here from RFC 8017 so that each can have just one fault.
#pragma once

#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <vector>

#include "test/support/data.h"

namespace convoy::test {

inline constexpr std::size_t kOaepDataStart = 1 + SHA256_DIGEST_LENGTH;

inline void apply_mgf1(MutableBytes target, Bytes seed) {
  Data input(seed.begin(), seed.end());
  input.resize(seed.size() + 4);
  std::array<std::uint8_t, SHA256_DIGEST_LENGTH> mask{};
  for (std::size_t i = 0; i < target.size(); ++i) {
    input.back() = static_cast<std::uint8_t>(i / mask.size());
    if (i % mask.size() == 0) SHA256(input.data(), input.size(), mask.data());
    target[i] ^= mask[i % mask.size()];
  }
}

// Before masking, `change` is XORed into the byte at `place`.
inline Data oaep_block(std::size_t size, const Data& message, std::size_t place, std::uint8_t change) {
  Data block(size);
  const MutableBytes seed = std::span(block).subspan(1, SHA256_DIGEST_LENGTH);
  const MutableBytes data = std::span(block).subspan(kOaepDataStart);
  SHA256(block.data(), 0, data.data());
  block[size - message.size() - 1] = 1;
  std::ranges::copy(message, data.last(message.size()).begin());
  block[place] ^= change;
  apply_mgf1(data, seed);
  apply_mgf1(seed, data);
  return block;
}

inline Data good_oaep_block(std::size_t size, const Data& message) { return oaep_block(size, message, 0, 0); }

// The message must leave room for a zero before its 01.
inline std::vector<Data> bad_oaep_blocks(std::size_t size, const Data& message) {
  const std::size_t zeros = kOaepDataStart + SHA256_DIGEST_LENGTH;
  const std::size_t marker = size - message.size() - 1;
  return {
      oaep_block(size, message, 0, 1),               // The first byte is not 00.
      oaep_block(size, message, kOaepDataStart, 1),  // The label's digest is wrong, at either end.
      oaep_block(size, message, zeros - 1, 0x80),
      oaep_block(size, message, zeros, 2),  // Something else is among the zeros.
      oaep_block(size, message, marker - 1, 0x80),
      oaep_block(size, message, marker, 2),  // The marker is 03.
      oaep_block(size, {}, size - 1, 1),     // The zeros never end.
  };
}

}  // namespace convoy::test
