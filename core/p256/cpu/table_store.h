// The host's tables: the generator's, and those of frequent keys. It builds them, a little in any one call.
#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "core/base/derived.h"
#include "core/base/table_memory.h"
#include "core/p256/cpu/frequent_keys.h"
#include "core/p256/cpu/table.h"
#include "core/p256/table_policy.h"

namespace convoy::p256 {

// Thread-safe and fork-safe. It makes no system call but for memory, and a table that it has no memory for is not
// built.
class TableStore {
 public:
  // Keeps what it finds from being freed. Must not span a pause of the job.
  class Reader {
   public:
    // For so many verifications. Builds the generator's first table if there is none, and may throw std::bad_alloc.
    Reader(TableStore& store, std::size_t verifications);

    const Table& generator() const { return *generator_; }

    // The widest table of the request's key, or null. Counts a use of it.
    const Table* find(const P256Request& request);

    // The key of a table that was found, and has been busy enough to pay for a call of `widen`.
    std::optional<PublicKey> busy_key() const { return busy_ ? std::optional(*busy_) : std::nullopt; }

   private:
    void count(std::atomic<std::size_t>& uses, std::size_t more, std::size_t due, const PublicKey& key);

    FrequentKeys::Reader reader_;
    const Table* generator_;
    const PublicKey* busy_ = nullptr;
  };

  // A key that is about to be used, and the table that it should have by then.
  struct Wanted {
    P256Request request;
    Layout layout;
  };

  // A table that has its room, and is still to be built.
  struct Admitted {
    PublicKey key;
    Layout layout;
  };

  // Null is for the best that this processor has.
  constexpr explicit TableStore(const Curve* curve = nullptr) : curve_(curve) {}

  // Once only. Until then no key gets a table.
  void use(TableMemory& memory);

  // What a table takes of that memory.
  static std::size_t size_of(Layout layout);

  const Curve& curve() const { return curve_ ? *curve_ : best_curve(); }
  bool has_room() const { return keys_.has_room(); }
  std::size_t bytes() const { return keys_.size(); }
  std::size_t tables() const { return keys_.tables(); }

  bool has_table(const P256Request& request);

  // Counts requests with valid keys that were verified without a table, by any route, and builds what they have earned.
  // If they may not be built now, that is left to each key's next use. Returns whether this call can still afford to
  // `widen`.
  bool credit(Requests requests, bool may_build = true);

  // For a request that the default provider has answered, so it throws nothing even if the arithmetic is faulty.
  void credit(const P256Request& request);

  // For one of so many keys that are about to earn tables.
  Layout layout_for(std::size_t uses, std::size_t keys) const;

  // Makes room for tables of the valid keys that have none, from the first on. A key that is refused carries on as a
  // new one. It is a step of its own, since a thread that builds would keep what is evicted from being freed.
  std::vector<Admitted> admit_ahead(std::span<const Wanted> wanted);

  // Builds them whole, however long that takes. Throws nothing, so that a thread of its own may run it.
  void build_ahead(std::span<const Admitted> admitted);

  // Builds part of the key's wide table. The caller is outside any Reader, which would keep what is evicted from being
  // freed.
  void widen(const PublicKey& key);

 private:
  bool admit(const PublicKey& key, Layout layout);
  void build_whole(std::span<const Admitted> admitted);

  FrequentKeys keys_;
  const Curve* curve_;
  TableMemory* memory_ = nullptr;
  Derived<Table> first_generator_;
  alignas(64) std::atomic<std::size_t> generator_uses_ = 0;
};

// The process's, which is never destroyed.
TableStore& table_store();

}  // namespace convoy::p256
