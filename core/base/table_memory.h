// The memory that the setting `table_memory` bounds: one budget, and one pool of mapped blocks, for all that is
// computed ahead for keys. It does not use malloc, whose arenas would each keep the most that their threads had ever
// held.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace convoy {

// Thread-safe and fork-safe. It never waits or throws, and its only system calls are mmap and munmap. What it has
// mapped never exceeds the limit.
class TableMemory {
 public:
  // Neither use can take the whole budget, so whichever comes second still finds room.
  enum class Use {
    kCache,  // Public tables, whose owner evicts them to stay within `room_for`. They may take 15 sixteenths.
    kKey,    // What lasts as long as its key, and is wiped with it. These may take half.
  };

  // Whole pages, whose first contents are undefined. It may be dropped on any thread.
  class Block {
   public:
    Block() = default;

    explicit operator bool() const { return pages_ != nullptr; }
    void* data() const { return pages_.get(); }

   private:
    friend TableMemory;
    struct Release {
      TableMemory* memory;
      std::size_t size;
      Use use;
      void operator()(void* pages) const { memory->release(pages, size, use); }
    };

    Block(void* pages, Release release) : pages_(pages, release) {}

    std::unique_ptr<void, Release> pages_;
  };

  constexpr TableMemory() = default;
  ~TableMemory();  // Its blocks must have been dropped.

  // Before the first block is taken. Until then there is no room.
  void set_limit(std::size_t bytes) { limit_ = bytes; }

  // What a block of so many bytes counts as.
  static std::size_t size_of(std::size_t bytes);

  // The most that this use may ever hold, and the most that it may hold beside the other's present blocks.
  std::size_t share_of(Use use) const { return use == Use::kKey ? limit_ / 2 : limit_ - limit_ / 16; }
  std::size_t room_for(Use use) const;

  // Empty if there is no room, or if the system has no memory.
  Block take(std::size_t bytes, Use use);

  // The blocks that are held.
  std::size_t bytes() const { return held_[0] + held_[1]; }
  std::size_t blocks() const { return blocks_; }

 private:
  using Spare = std::atomic<std::uintptr_t>;

  std::atomic<std::size_t>& held_for(Use use) { return held_[static_cast<std::size_t>(use)]; }
  void* take_spare(std::size_t size);
  void* map(std::size_t size);
  bool unmap_a_spare();
  void unmap(void* pages, std::size_t size);
  void release(void* pages, std::size_t size, Use use);

  std::atomic<std::size_t> limit_ = 0;
  std::atomic<std::size_t> mapped_ = 0;  // Held blocks and spare ones.
  std::array<std::atomic<std::size_t>, 2> held_{};
  std::atomic<std::size_t> blocks_ = 0;

  // Blocks that were dropped lately, so that a table which replaces another costs no system call or page fault. Each is
  // 0, or an address whose low bits hold the size.
  std::array<Spare, 32> spares_{};
};

// The process's, which is never destroyed.
TableMemory& table_memory();

}  // namespace convoy
