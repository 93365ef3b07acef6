// The kernels' bitsliced ciphers on vectors of words, one message to an element: AVX2 on x86, and NEON on ARM.
#include <array>
#include <cstdint>

#include "core/base/kernel_target.h"
#include "core/estate/cpu/implementations.h"

// The kernels' types have other sizes in other files, so here they are private.
namespace {
// Code built without AVX aligns its temporaries to 16 bytes only.
typedef std::uint32_t Words __attribute__((vector_size(4 * convoy::estate::kWideLanes), aligned(16)));
#define ESTATE_WORD Words
#include "core/estate/portable/cipher.h"
}  // namespace

#include "core/estate/cpu/lanes.h"

#if defined(__x86_64__)
#define VECTOR_CODE gnu::target("avx2"), ESTATE_FLATTEN
#define HAS_VECTORS __builtin_cpu_supports("avx2")
#else
#define VECTOR_CODE ESTATE_FLATTEN
#define HAS_VECTORS true
#endif

namespace convoy::estate {
namespace {

class Sliced {
 public:
  static constexpr std::size_t kLanes = kWideLanes;
  using State = estate_block;
  using Blocks = std::array<Block, kLanes>;

  Sliced(Variant variant, const Blocks& keys) { estate_set_key(&cipher_, variant, gather(keys)); }

  [[VECTOR_CODE, gnu::noinline]] State enter(const Blocks& blocks) const {
    return estate_slice(&cipher_, gather(blocks));
  }

  [[VECTOR_CODE, gnu::noinline]] Blocks leave(const State& state) const {
    const estate_block words = estate_unslice(&cipher_, state);
    Blocks blocks;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      blocks[lane] = Block{words.w[0][lane], words.w[1][lane], words.w[2][lane], words.w[3][lane]};
    }
    return blocks;
  }

  [[VECTOR_CODE, gnu::noinline]] State step(u32 tweak, const State& state, const Blocks& addend) const {
    const State entered = enter(addend);
    State next = state;
    estate_encipher(&cipher_, tweak, &next);
    return estate_xor(next, entered);
  }

 private:
  [[gnu::always_inline]] static estate_block gather(const Blocks& b) {
    estate_block words;
    KERNEL_UNROLL
    for (int i = 0; i < 4; ++i)
      words.w[i] = Words{b[0][i], b[1][i], b[2][i], b[3][i], b[4][i], b[5][i], b[6][i], b[7][i]};
    return words;
  }

  estate_cipher cipher_;
};

[[VECTOR_CODE]] void run(Job job, const Message* messages, std::uint8_t* verdicts) {
  LaneMode<Sliced>::run(job, messages, verdicts);
}

}  // namespace

const Implementation kWidePortable = {"wide_portable", kWideLanes, [](Variant) -> bool { return HAS_VECTORS; }, run};

}  // namespace convoy::estate
