// TweAES on x86's AES instructions. A tweak is only a change to four round keys.
#include "core/estate/cpu/implementations.h"

#if defined(__x86_64__)

#include <tmmintrin.h>
#include <wmmintrin.h>

#include "core/estate/cpu/lanes.h"

#define AES_NI gnu::target("aes,ssse3")

namespace convoy::estate {
namespace {

// For each expanded tweak, its bits as bytes.
constexpr auto kTweakMasks = [] {
  std::array<std::uint64_t, 256> masks{};
  for (std::uint64_t tweak = 0; tweak < masks.size(); ++tweak) {
    for (int bit = 0; bit < 8; ++bit) masks[tweak] |= (tweak >> bit & 1) << 8 * bit;
  }
  return masks;
}();

[[AES_NI]] inline Block full_round(Block x, Block key) { return Block(_mm_aesenc_si128(__m128i(x), __m128i(key))); }
[[AES_NI]] inline Block last_round(Block x, Block key) { return Block(_mm_aesenclast_si128(__m128i(x), __m128i(key))); }

[[AES_NI]] inline Block next_round_key(Block key, std::uint32_t constant) {
  // With the rotated last word in every column, ShiftRows changes nothing. This is quicker than AESKEYGENASSIST.
  const Block rotated = Block(_mm_shuffle_epi8(__m128i(key), _mm_set1_epi32(0x0C0F0E0D)));
  key ^= Block(_mm_slli_si128(__m128i(key), 4));
  key ^= Block(_mm_slli_si128(__m128i(key), 8));
  return key ^ last_round(rotated, Block{} + constant);
}

// The state already holds the first round key. That key and the next block go in with the last round key, which leaves
// nothing but AES instructions on the chain.
template <std::size_t Lanes>
class AesNi {
 public:
  static constexpr std::size_t kLanes = Lanes;
  using State = std::array<Block, kLanes>;

  [[AES_NI]] AesNi(Variant /*variant*/, State keys) {
    keys_[0] = keys;
    std::uint32_t constant = 1;
    KERNEL_UNROLL
    for (std::size_t round = 1; round <= 10; ++round) {
      KERNEL_UNROLL
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        keys_[round][lane] = keys[lane] = next_round_key(keys[lane], constant);
      }
      constant = constant << 1 ^ (constant >> 7) * 0x11B;
    }
  }

  State enter(State x) const {
    KERNEL_UNROLL
    for (std::size_t lane = 0; lane < kLanes; ++lane) x[lane] ^= keys_[0][lane];
    return x;
  }

  State leave(const State& x) const { return enter(x); }

  [[AES_NI]] State step(u32 tweak, State x, const State& addend) const {
    const State ending = enter(addend);
    if (tweak == ESTATE_TWEAK_SIX_ROUNDS) {
      full_rounds<5>(x, ESTATE_TWEAK_SIX_ROUNDS);
      KERNEL_UNROLL
      for (std::size_t lane = 0; lane < kLanes; ++lane) x[lane] = full_round(x[lane], keys_[10][lane] ^ ending[lane]);
    } else {
      full_rounds<9>(x, tweak);
      KERNEL_UNROLL
      for (std::size_t lane = 0; lane < kLanes; ++lane) x[lane] = last_round(x[lane], keys_[10][lane] ^ ending[lane]);
    }
    return x;
  }

 private:
  template <std::size_t Count>
  [[AES_NI]] void full_rounds(State& x, u32 tweak) const {
    const Block mask = Block(_mm_cvtsi64_si128(static_cast<long long>(kTweakMasks[tweak])));
    KERNEL_UNROLL
    for (std::size_t round = 1; round <= Count; ++round) {
      KERNEL_UNROLL
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        x[lane] = full_round(x[lane], round % 2 == 0 ? keys_[round][lane] ^ mask : keys_[round][lane]);
      }
    }
  }

  State keys_[11];
};

template <std::size_t Lanes>
[[AES_NI, ESTATE_FLATTEN]] void run(Job job, const Message* messages, std::uint8_t* verdicts) {
  LaneMode<AesNi<Lanes>>::run(job, messages, verdicts);
}

}  // namespace

const Implementation kAesNi = {"aes_ni", 1, has_instructions_for, run<1>};
const Implementation kWideAesNi = {"wide_aes_ni", kWideLanes, has_instructions_for, run<kWideLanes>};

}  // namespace convoy::estate

#else

namespace convoy::estate {

const Implementation kAesNi = {"aes_ni", 1, has_instructions_for, nullptr};
const Implementation kWideAesNi = {"wide_aes_ni", kWideLanes, has_instructions_for, nullptr};

}  // namespace convoy::estate

#endif
