#include "core/rapid_auth/token_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <new>

#include "core/engine/system.h"
#include "core/rapid_auth/quiet_section.h"

namespace convoy::rapid_auth {
namespace {

// Enough to keep a GPU's rate far above any signer's, and few enough that a fork does not wait long for a CPU.
constexpr std::size_t kTokensAtOnce = 256;

// A thread that waited for ever would keep alive a process whose own threads have all ended.
constexpr std::chrono::seconds kLongestIdle{1};

void* map_private(std::size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  // A second line of defence, which an old kernel may lack. The first is that a child never uses its parent's pool.
  madvise(pages, size, MADV_WIPEONFORK);
  madvise(pages, size, MADV_DONTDUMP);
  return pages;
}

}  // namespace

void TokenPool::Unmap::operator()(Store* store) const {
  OPENSSL_cleanse(store, size);
  munmap(store, size);
}

TokenPool::TokenPool(std::size_t token_size, std::size_t capacity, Make make)
    : token_size_(token_size),
      capacity_(capacity),
      make_(std::move(make)),
      store_(static_cast<Store*>(map_private(sizeof(Store) + capacity * token_size)),
             Unmap{sizeof(Store) + capacity * token_size}) {
  QuietSection::install();
}

TokenPool::~TokenPool() {
  std::unique_lock lock(mutex_);
  is_closing_ = true;
  if (!has_refiller_) return;  // One that has ended may be this very thread, running the process's exit handlers.
  ran_low_.notify_one();
  lock.unlock();
  refiller_->join();
}

MutableBytes TokenPool::tokens(std::size_t first, std::size_t count) const {
  return {reinterpret_cast<std::uint8_t*>(store_.get() + 1) + first * token_size_, count * token_size_};
}

void TokenPool::fill() {
  make_(tokens(0, capacity_));
  store_->count = capacity_;
}

std::size_t TokenPool::take(MutableBytes out) {
  const std::lock_guard lock(mutex_);
  const std::size_t count = std::min(store_->count, out.size() / token_size_);
  store_->count -= count;
  const MutableBytes taken = tokens(store_->count, count);
  std::ranges::copy(taken, out.begin());
  wipe(taken);

  if (is_low() && !is_refilling_) {
    try {
      if (!has_refiller_) refiller_.emplace([this] { keep_full(); });
      has_refiller_ = true;
      is_refilling_ = true;
      ran_low_.notify_one();
    } catch (const std::exception&) {
      // Without a thread, callers make their own tokens once these are gone.
    }
  }
  return taken.size();
}

std::size_t TokenPool::ready() {
  const std::lock_guard lock(mutex_);
  return store_->count;
}

void TokenPool::keep_full() {
  std::unique_lock lock(mutex_);
  while (ran_low_.wait_for(lock, kLongestIdle, [&] { return is_refilling_ || is_closing_; }) && !is_closing_) {
    is_refilling_ = add_some(lock) && is_low();
  }
  has_refiller_ = false;
}

// Only this adds tokens, so the room that it sees at the start is still there at the end.
bool TokenPool::add_some(std::unique_lock<std::mutex>& lock) {
  const std::size_t count = std::min(capacity_ - store_->count, kTokensAtOnce);
  lock.unlock();
  try {
    // The section outlasts the vector, so that a child inherits no copy of these tokens.
    const QuietSection section;
    SecretVector<std::uint8_t> made(section.is_entered() ? count * token_size_ : 0);
    if (!made.empty()) make_(made);
    lock.lock();
    std::ranges::copy(made, tokens(store_->count, count).begin());
    store_->count += made.size() / token_size_;
    return !made.empty();
  } catch (const std::exception&) {
    // The next caller asks for a refill again, and meets the error itself if the pool runs out.
    lock.lock();
    return false;
  }
}

}  // namespace convoy::rapid_auth
