#include "provider/signature/message.h"

#include <stdexcept>

namespace convoy::provider {

Message::Message(const Message& other) : kept_(other.kept_), digest_(other.digest_), digest_size_(other.digest_size_) {
  if (!other.hash_) return;
  hash_.reset(EVP_MD_CTX_new());
  if (!hash_ || !EVP_MD_CTX_copy_ex(hash_.get(), other.hash_.get())) throw std::runtime_error("cannot copy a digest");
}

bool Message::start_hashing(const EVP_MD* digest, const OSSL_PARAM* parameters) {
  Owned<EVP_MD_CTX> hash(EVP_MD_CTX_new());
  if (!hash || !EVP_DigestInit_ex2(hash.get(), digest, parameters) ||
      !EVP_DigestUpdate(hash.get(), kept_.data(), kept_.size())) {
    return false;
  }
  hash_ = std::move(hash);
  kept_.clear();
  return true;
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
