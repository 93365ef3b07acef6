// Tokens that are ready for use, and the thread that keeps them from running out.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "core/base/bytes.h"
#include "core/base/threads.h"
#include "core/engine/system.h"

namespace convoy::rapid_auth {

// Thread-safe. It belongs to the process that made it: a child must leave it alone and make its own.
class TokenPool {
 public:
  // Writes new tokens, one after another, or throws.
  using Make = std::function<void(MutableBytes tokens)>;

  // Starts empty.
  TokenPool(std::size_t token_size, std::size_t capacity, Make make);
  TokenPool(const TokenPool&) = delete;
  ~TokenPool();

  // Fills the pool on the calling thread, which must be its only user.
  void fill();

  // Moves tokens to the front of `out`, erasing them here, and returns how many bytes that was.
  std::size_t take(MutableBytes out);

  std::size_t ready();

 private:
  // The pages that hold the tokens, and their count. The kernel leaves them out of core dumps, and gives a child zeros
  // in their place, even after a fork that runs no handlers.
  struct Store {
    std::size_t count;
  };
  struct Unmap {
    std::size_t size;
    void operator()(Store* store) const;
  };

  MutableBytes tokens(std::size_t first, std::size_t count) const;
  bool is_low() const { return store_->count <= capacity_ - (capacity_ + 7) / 8; }
  bool add_some(std::unique_lock<std::mutex>& lock);
  void keep_full();

  const std::size_t token_size_;
  const std::size_t capacity_;
  const Make make_;
  const std::unique_ptr<Store, Unmap> store_;

  std::mutex mutex_;
  std::condition_variable ran_low_;
  bool has_refiller_ = false;  // Whether `refiller_` is still at work or waiting.
  bool is_refilling_ = false;
  bool is_closing_ = false;
  std::optional<Thread> refiller_;
};

}  // namespace convoy::rapid_auth
