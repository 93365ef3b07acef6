#include "core/rsa/random_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "core/base/lasting.h"

namespace convoy::rsa {
namespace {

using Counter = std::atomic<std::uint64_t>;

// A counter that the kernel sets to 0 in a child, however it was forked. Null if the kernel cannot.
Counter* map_counter() {
  void* const page = mmap(nullptr, sizeof(Counter), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return nullptr;
  // Some emulators accept any advice, and follow none.
  if (madvise(page, sizeof(Counter), -1) != 0 && madvise(page, sizeof(Counter), MADV_WIPEONFORK) == 0) {
    return new (page) Counter(0);
  }
  munmap(page, sizeof(Counter));
  return nullptr;
}

// A number that no ancestor of this process has had, or 0 if forks cannot be detected.
std::uint64_t process_number() {
  static Lasting<Counter*> mapped;
  static Counter issued{0};
  Counter* const current = mapped.get(map_counter);
  if (!current) return 0;
  if (std::uint64_t none = 0; *current == 0) current->compare_exchange_strong(none, ++issued);
  return *current;
}

}  // namespace

bool RandomPool::draw(MutableBytes out, OSSL_LIB_CTX* library) const {
  return draw_pooled(out, library) || generate_(library, out.data(), out.size(), 0) > 0;
}

bool RandomPool::draw_pooled(MutableBytes out, OSSL_LIB_CTX* library) const {
  const std::uint64_t process = process_number();
  if (process == 0 || out.size() > bytes_.size() || is_busy_.test_and_set(std::memory_order_acquire)) return false;
  if (left_ < out.size() || process_ != process || library_ != library) {
    process_ = process;
    library_ = library;
    wipe({bytes_.data(), left_});
    last_draw_ = std::clamp(2 * last_draw_, out.size(), bytes_.size());
    left_ = generate_(library, bytes_.data(), last_draw_, 0) > 0 ? last_draw_ : 0;
  }
  const bool has_enough = left_ >= out.size();
  if (has_enough) {
    left_ -= out.size();
    const MutableBytes taken = std::span(bytes_).subspan(left_, out.size());
    std::ranges::copy(taken, out.begin());
    wipe(taken);
  }
  is_busy_.clear(std::memory_order_release);
  return has_enough;
}

}  // namespace convoy::rsa
