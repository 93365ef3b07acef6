// Hedged nonces. A request's candidate is the first half of SHA-512(key, entropy, digest, place), and signatures.cpp
// rejects one outside [1, n). So a nonce is uniform and secret while either the key or the entropy is, and two digests
// never share one. docs/internals/p256-signing.md names the sources of this construction.
//
// A request fills one block, so that many can be hashed side by side. No branch or address here depends on a value.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <span>

#include "core/p256/cpu/numbers.h"
#include "core/p256/sign/workload.h"

namespace convoy::p256 {

// FIPS 180-4, sections 5.3.5 and 4.2.3.
inline constexpr Word kSha512Start[8] = {0x6A09E667F3BCC908, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B,
                                         0xA54FF53A5F1D36F1, 0x510E527FADE682D1, 0x9B05688C2B3E6C1F,
                                         0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179};
inline constexpr Word kSha512Rounds[80] = {
    0x428A2F98D728AE22, 0x7137449123EF65CD, 0xB5C0FBCFEC4D3B2F, 0xE9B5DBA58189DBBC, 0x3956C25BF348B538,
    0x59F111F1B605D019, 0x923F82A4AF194F9B, 0xAB1C5ED5DA6D8118, 0xD807AA98A3030242, 0x12835B0145706FBE,
    0x243185BE4EE4B28C, 0x550C7DC3D5FFB4E2, 0x72BE5D74F27B896F, 0x80DEB1FE3B1696B1, 0x9BDC06A725C71235,
    0xC19BF174CF692694, 0xE49B69C19EF14AD2, 0xEFBE4786384F25E3, 0x0FC19DC68B8CD5B5, 0x240CA1CC77AC9C65,
    0x2DE92C6F592B0275, 0x4A7484AA6EA6E483, 0x5CB0A9DCBD41FBD4, 0x76F988DA831153B5, 0x983E5152EE66DFAB,
    0xA831C66D2DB43210, 0xB00327C898FB213F, 0xBF597FC7BEEF0EE4, 0xC6E00BF33DA88FC2, 0xD5A79147930AA725,
    0x06CA6351E003826F, 0x142929670A0E6E70, 0x27B70A8546D22FFC, 0x2E1B21385C26C926, 0x4D2C6DFC5AC42AED,
    0x53380D139D95B3DF, 0x650A73548BAF63DE, 0x766A0ABB3C77B2A8, 0x81C2C92E47EDAEE6, 0x92722C851482353B,
    0xA2BFE8A14CF10364, 0xA81A664BBC423001, 0xC24B8B70D0F89791, 0xC76C51A30654BE30, 0xD192E819D6EF5218,
    0xD69906245565A910, 0xF40E35855771202A, 0x106AA07032BBD1B8, 0x19A4C116B8D2D0C8, 0x1E376C085141AB53,
    0x2748774CDF8EEB99, 0x34B0BCB5E19B48A8, 0x391C0CB3C5C95A63, 0x4ED8AA4AE3418ACB, 0x5B9CCA4F7763E373,
    0x682E6FF3D6B2B8A3, 0x748F82EE5DEFB2FC, 0x78A5636F43172F60, 0x84C87814A1F0AB72, 0x8CC702081A6439EC,
    0x90BEFFFA23631E28, 0xA4506CEBDE82BDE9, 0xBEF9A3F7B2C67915, 0xC67178F2E372532B, 0xCA273ECEEA26619C,
    0xD186B8C721C0C207, 0xEADA7DD6CDE0EB1E, 0xF57D4F7FEE6ED178, 0x06F067AA72176FBA, 0x0A637DC5A2C898A6,
    0x113F9804BEF90DAE, 0x1B710B35131C471B, 0x28DB77F523047D84, 0x32CAAB7B40C72493, 0x3C9EBE0A15C9BEBC,
    0x431D67C49C100D4C, 0x4CC5D4BECB3E42B6, 0x597F299CFC657E2A, 0x5FCB6FAB3AD6FAEC, 0x6C44198C4A475817};

// `Words` is a Word, or the lanes' vector of them.
template <class Lanes, class Words = typename Lanes::Wide>
class Nonces {
 public:
  [[gnu::noinline]] static void hash(std::span<const engine::Item> items, U256* nonces) {
    for (std::size_t first = 0; first < items.size(); first += kCount) {
      const auto some = items.subspan(first, std::min(kCount, items.size() - first));
      Words block[16], half[4];
      pad(block, some);
      compress(half, block);
      for (std::size_t i = 0; i < 4; ++i) {
        Word words[kCount];
        std::memcpy(words, &half[3 - i], sizeof words);
        for (std::size_t lane = 0; lane < some.size(); ++lane) nonces[first + lane][i] = words[lane];
      }
    }
  }

 private:
  static constexpr std::size_t kCount = sizeof(Words) / 8;
  static constexpr std::size_t kRequestWords = 13;
  static_assert(sizeof(SigningRequest) == kRequestWords * sizeof(Word));

  // Section 5.1.2. Spare lanes repeat the last request.
  [[gnu::always_inline]] static void pad(Words (&block)[16], std::span<const engine::Item> items) {
    for (std::size_t lane = 0; lane < kCount; ++lane) {
      const std::uint8_t* request = items[std::min(lane, items.size() - 1)].request.data();
#pragma GCC unroll 13
      for (std::size_t i = 0; i < kRequestWords; ++i) {
        const Word word = number::word_of_big_endian({request + 8 * i, 8}, 0);
        std::memcpy(reinterpret_cast<char*>(&block[i]) + 8 * lane, &word, 8);
      }
    }
    block[13] = Words{} + (Word{1} << 63);
    block[14] = Words{};
    block[15] = Words{} + 64 * kRequestWords;
  }

  // Section 6.4.2. The block becomes the last sixteen words of the schedule.
  [[gnu::always_inline]] static void compress(Words (&half)[4], Words (&w)[16]) {
    const Word(&start)[8] = kSha512Start;
    Words a = Words{} + start[0], b = Words{} + start[1], c = Words{} + start[2], d = Words{} + start[3];
    Words e = Words{} + start[4], f = Words{} + start[5], g = Words{} + start[6], h = Words{} + start[7];
    for (std::size_t first = 0; first < 80; first += 16) {
#pragma GCC unroll 16
      for (std::size_t t = 0; t < 16; ++t) {
        if (first > 0) {
          const Words x = w[(t + 1) % 16], y = w[(t + 14) % 16];
          w[t] +=
              (rotated(x, 1) ^ rotated(x, 8) ^ x >> 7) + w[(t + 9) % 16] + (rotated(y, 19) ^ rotated(y, 61) ^ y >> 6);
        }
        const Words t1 = h + kSha512Rounds[first + t] + w[t] + (g ^ (e & (f ^ g))) +
                         (rotated(e, 14) ^ rotated(e, 18) ^ rotated(e, 41));
        const Words t2 = (rotated(a, 28) ^ rotated(a, 34) ^ rotated(a, 39)) + (b ^ ((a ^ b) & (b ^ c)));
        h = g, g = f, f = e, e = d + t1;
        d = c, c = b, b = a, a = t1 + t2;
      }
    }
    half[0] = a + start[0], half[1] = b + start[1], half[2] = c + start[2], half[3] = d + start[3];
  }

  [[gnu::always_inline]] static Words rotated(Words a, int bits) { return a >> bits | a << (64 - bits); }
};

}  // namespace convoy::p256
