#include "provider/signature/message.h"

#include <algorithm>
#include <stdexcept>

namespace convoy::provider {

void MessageOutline::add(Bytes more) {
  if (size_ < head_.size()) std::ranges::copy(more.first(std::min(more.size(), head_.size() - size_)), &head_[size_]);
  size_ += more.size();
}

// X.690, section 8.1.3: a length below 128 stands alone, and any other follows the number of its bytes.
bool MessageOutline::is_der_sequence() const {
  const std::size_t length_size = head_[1] < 0x80 ? 0 : head_[1] - 0x80;
  if (head_[0] != 0x30 || 2 + length_size > head_.size()) return false;
  std::uint64_t length = length_size == 0 ? head_[1] : 0;
  for (std::size_t at = 0; at < length_size; ++at) length = length << 8 | head_[2 + at];
  return size_ == 2 + length_size + length;
}

Message::Message(const Message& other)
    : outline_(other.outline_), kept_(other.kept_), digest_(other.digest_), digest_size_(other.digest_size_) {
  if (!other.hash_) return;
  hash_.reset(EVP_MD_CTX_new());
  if (!hash_ || !EVP_MD_CTX_copy_ex(hash_.get(), other.hash_.get())) throw std::runtime_error("cannot copy a digest");
}

void Message::keep(Bytes more) {
  if (more.size() > kept_.capacity() - kept_.size()) {
    std::vector<std::uint8_t> larger;
    larger.reserve(2 * kept_.size() + more.size());
    larger.assign(kept_.begin(), kept_.end());
    wipe(kept_);
    kept_.swap(larger);
  }
  kept_.insert(kept_.end(), more.begin(), more.end());
  outline_.add(more);
}

bool Message::start_hashing(const EVP_MD* digest) {
  Owned<EVP_MD_CTX> hash(EVP_MD_CTX_new());
  if (!hash || !EVP_DigestInit_ex2(hash.get(), digest, nullptr) ||
      !EVP_DigestUpdate(hash.get(), kept_.data(), kept_.size())) {
    return false;
  }
  hash_ = std::move(hash);
  wipe(kept_);
  kept_.clear();
  return true;
}

bool Message::hash_more(Bytes more) {
  outline_.add(more);
  return EVP_DigestUpdate(hash_.get(), more.data(), more.size()) == 1;
}

std::optional<Bytes> Message::finish() {
  if (!digest_size_) {
    unsigned size = 0;
    if (!EVP_DigestFinal_ex(hash_.get(), digest_.data(), &size)) return std::nullopt;
    digest_size_ = size;
  }
  return Bytes(digest_.data(), *digest_size_);
}

}  // namespace convoy::provider
