// Works through an array whose items each have their own RSA key. The engine takes one workload at a time, so the items
// are grouped by key and the keys by workload, a stretch of the array at a time.
#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <unordered_map>
#include <vector>

#include "convoy/status.h"
#include "core/engine/task.h"
#include "core/rsa/default_rsa.h"
#include "core/rsa/lazy_key.h"

namespace convoy::api {

class RsaArray : private engine::Task {
 public:
  void run(std::size_t count);

 protected:
  RsaArray(rsa::DefaultRsa::Operation operation, const rsa::PaddingSettings& settings, OSSL_LIB_CTX* library);
  ~RsaArray() = default;

  // May be null.
  virtual EVP_PKEY* key_of(std::size_t index) const = 0;

  // As in engine::Task, with the caller's index. The first is asked only about keys that the default provider accepts.
  virtual bool encode_item(std::size_t index, const rsa::LazyEvpKey& key, engine::RequestBuffer& requests) = 0;
  virtual void decode_item(std::size_t index, const engine::Item& item) = 0;
  virtual void compute_item(std::size_t index, const rsa::LazyEvpKey& key) = 0;
  virtual convoy_status status_of(std::size_t index) const = 0;

  rsa::RsaKind kind() const { return kind_; }
  rsa::DefaultRsa& fallback() { return fallback_; }

 private:
  // Neighbouring items that share a key.
  struct Range {
    std::size_t first;
    std::size_t end;
  };

  struct Group {
    explicit Group(EVP_PKEY* evp_key) : key(evp_key) {}

    rsa::LazyEvpKey key;
    Derived<bool> is_accepted;
    std::vector<Range> ranges;
  };

  // An item's place is its number for the engine. Those up to the next entry's place follow it in the array.
  struct Entry {
    std::size_t place;
    std::size_t index;
    const Group* group;
  };

  Entry entry_at(std::size_t place) const;
  std::size_t gather(std::size_t first, std::size_t end);
  void answer_gathered();
  bool is_accepted(EVP_PKEY* key);

  bool encode(std::size_t place, engine::RequestBuffer& requests) final;
  void decode(std::size_t place, const engine::Item& item) final { decode_item(entry_at(place).index, item); }
  void compute(std::size_t place) final;
  bool was_typical(std::size_t place) const final { return status_of(entry_at(place).index) == CONVOY_OK; }

  const rsa::RsaKind kind_;
  rsa::DefaultRsa fallback_;
  std::atomic<bool> accepts_plain_keys_{false};
  std::unordered_map<EVP_PKEY*, Group> groups_;
  std::span<const Entry> entries_;  // What the engine is working on.
};

}  // namespace convoy::api
