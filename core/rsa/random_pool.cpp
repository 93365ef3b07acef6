#include "core/rsa/random_pool.h"

#include <algorithm>

#include "core/base/fork.h"

namespace convoy::rsa {

bool RandomPool::draw(MutableBytes out, OSSL_LIB_CTX* library) const {
  return draw_pooled(out, library) || generate_(library, out.data(), out.size(), 0) > 0;
}

bool RandomPool::draw_pooled(MutableBytes out, OSSL_LIB_CTX* library) const {
  const unsigned process = confirmed_process_generation();
  if (out.size() > bytes_.size() || is_busy_.test_and_set(std::memory_order_acquire)) return false;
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
