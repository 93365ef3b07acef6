// The ESTATE mode in the form that suits a CPU. Each chain is serial, so this hides a cipher's latency where the
// kernels' mode cannot: messages of equal lengths run in lanes, and the two chains of an open run side by side.
#pragma once

#include <array>
#include <cstring>

#include "core/estate/cpu/implementations.h"
#include "core/estate/portable/block.h"

// Inlines the mode into a function that may use more instructions than the rest of the build. See ESTATE_INLINE.
#if defined(__SANITIZE_ADDRESS__)
#define ESTATE_FLATTEN
#else
#define ESTATE_FLATTEN gnu::flatten
#endif

namespace convoy::estate {

using Block [[gnu::vector_size(kBlockSize)]] = std::uint32_t;

// `Cipher` has kLanes, a State for all lanes, a constructor from a variant and keys, and:
//   enter(blocks) and leave(state), which convert;
//   step(tweak, state, blocks), which enciphers the state and then adds the blocks.
template <class Cipher>
class LaneMode {
 public:
  static void run(Job job, const Message* messages, std::uint8_t* verdicts) {
    const LaneMode mode(job.variant, messages);
    if (job.opening) {
      mode.open(verdicts);
    } else {
      mode.seal();
      std::memset(verdicts, 1, kLanes);
    }
  }

 private:
  static constexpr std::size_t kLanes = Cipher::kLanes;
  using Blocks = std::array<Block, kLanes>;
  using State = typename Cipher::State;

  // The tag's chain, which has yet to be enciphered under its tweak.
  struct Chain {
    State state;
    u32 tweak;
  };

  LaneMode(Variant variant, const Message* messages)
      : variant_(variant), messages_(messages), size_(messages->size), cipher_(variant, read(&Message::key)) {}

  void seal() const {
    Chain chain = absorb_aad();
    each_piece(size_, [&](std::size_t offset, std::size_t count) {
      absorb(chain, read(&Message::input, offset, count), size_ - offset, ESTATE_TWEAK_MESSAGE_END);
    });
    State stream = cipher_.step(chain.tweak, chain.state, {});
    write(&Message::tag, cipher_.leave(stream));
    each_piece(size_, [&](std::size_t offset, std::size_t count) { add_key_stream(stream, offset, count); });
  }

  void open(std::uint8_t* verdicts) const {
    const Blocks tags = read(&Message::tag);
    State stream = cipher_.enter(tags);
    Chain chain = absorb_aad();
    each_piece(size_, [&](std::size_t offset, std::size_t count) {
      Blocks plaintext = add_key_stream(stream, offset, count);
      if (count < kBlockSize) plaintext = read(&Message::output, offset, count);
      absorb(chain, plaintext, size_ - offset, ESTATE_TWEAK_MESSAGE_END);
    });
    const Blocks differences = cipher_.leave(cipher_.step(chain.tweak, chain.state, tags));

    Blocks keep;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const Block difference = differences[lane];
      const u64 any = difference[0] | difference[1] | difference[2] | difference[3];
      verdicts[lane] = static_cast<std::uint8_t>((any - 1) >> 63);
      keep[lane] = Block{} - verdicts[lane];
    }
    each_piece(size_, [&](std::size_t offset, std::size_t count) {
      Blocks plaintext = read(&Message::output, offset, count);
      KERNEL_UNROLL
      for (std::size_t lane = 0; lane < kLanes; ++lane) plaintext[lane] &= keep[lane];
      write(&Message::output, plaintext, offset, count);
    });
  }

  Chain absorb_aad() const {
    const std::size_t aad_size = messages_->aad_size;
    const u32 end_tweak = size_ == 0 ? ESTATE_TWEAK_LONE_AAD_END : ESTATE_TWEAK_AAD_END;
    Chain chain = {cipher_.enter(read(&Message::nonce)), estate_first_tweak(variant_, aad_size == 0 && size_ == 0)};
    each_piece(aad_size, [&](std::size_t offset, std::size_t count) {
      absorb(chain, read(&Message::aad, offset, count), aad_size - offset, end_tweak);
    });
    return chain;
  }

  void absorb(Chain& chain, const Blocks& pieces, std::size_t left, u32 end_tweak) const {
    chain = {cipher_.step(chain.tweak, chain.state, pieces), estate_piece_tweak(variant_, left, end_tweak)};
  }

  // Returns what it wrote.
  Blocks add_key_stream(State& stream, std::size_t offset, std::size_t count) const {
    stream = cipher_.step(ESTATE_TWEAK_PLAIN, stream, {});
    const Blocks input = read(&Message::input, offset, count);
    Blocks output = cipher_.leave(stream);
    KERNEL_UNROLL
    for (std::size_t lane = 0; lane < kLanes; ++lane) output[lane] ^= input[lane];
    write(&Message::output, output, offset, count);
    return output;
  }

  template <class Visit>
  static void each_piece(std::size_t size, Visit visit) {
    std::size_t offset = 0;
    for (; size - offset >= kBlockSize; offset += kBlockSize) visit(offset, kBlockSize);
    if (offset < size) visit(offset, size % kBlockSize);
  }

  // Short pieces come padded.
  template <class Field>
  Blocks read(Field field, std::size_t offset = 0, std::size_t count = kBlockSize) const {
    Blocks blocks;
    KERNEL_UNROLL
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      std::uint8_t piece[kBlockSize] = {};
      copy(piece, messages_[lane].*field + offset, count);
      if (count < kBlockSize) piece[count] = 1;
      std::memcpy(&blocks[lane], piece, kBlockSize);
    }
    return blocks;
  }

  void write(std::uint8_t* Message::*field, const Blocks& blocks, std::size_t offset = 0,
             std::size_t count = kBlockSize) const {
    KERNEL_UNROLL
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const Block block = blocks[lane];
      copy(messages_[lane].*field + offset, &block, count);
    }
  }

  // Hides how small a short piece is, or GCC copies it with a string instruction that is slow to start.
  static void copy(void* to, const void* from, std::size_t count) {
    if (count < kBlockSize) asm("" : "+r"(count));
    std::memcpy(to, from, count);
  }

  const Variant variant_;
  const Message* const messages_;
  const std::size_t size_;
  const Cipher cipher_;
};

}  // namespace convoy::estate
