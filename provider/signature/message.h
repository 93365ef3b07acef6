// The message of a hash-and-sign operation, held back from the default provider until its route is known.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/bytes.h"
#include "core/base/owned.h"

namespace convoy::provider {

// A message's first bytes and its size.
class MessageOutline {
 public:
  void add(Bytes more);
  bool is_der_sequence() const;

 private:
  std::array<std::uint8_t, 6> head_{};  // Room for a tag and a length of up to 4 GiB.
  std::uint64_t size_ = 0;
};

// A short message is kept as it is, so that the default provider can still be given all of it and a call that stays on
// the CPU is hashed only there. A long one is hashed here as it comes.
class Message {
 public:
  Message() = default;
  Message(const Message& other);
  ~Message() { wipe(kept_); }

  bool is_kept() const { return !hash_; }
  Bytes kept() const { return kept_; }
  bool can_keep(Bytes more) const { return is_kept() && more.size() <= kLongestKept - kept_.size(); }
  void keep(Bytes more);
  const MessageOutline& outline() const { return outline_; }

  // Moves what was kept into a running hash.
  bool start_hashing(const EVP_MD* digest);
  bool hash_more(Bytes more);
  EVP_MD_CTX* hash() const { return hash_.get(); }

  // Ends the running hash. Later calls give the same digest.
  std::optional<Bytes> finish();

 private:
  static constexpr std::size_t kLongestKept = 16384;

  MessageOutline outline_;
  std::vector<std::uint8_t> kept_;  // Wiped by hand, because a SecretVector copies byte by byte.
  Owned<EVP_MD_CTX> hash_;
  std::array<std::uint8_t, EVP_MAX_MD_SIZE> digest_{};
  std::optional<unsigned> digest_size_;
};

}  // namespace convoy::provider
