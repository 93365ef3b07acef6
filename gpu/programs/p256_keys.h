// Decides which P-256 keys have a table on a device, and in which slot. It holds keys only, never a verdict.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "workloads/p256/workload.h"

namespace convoy::gpu {

// A key as it was presented: its compressed and uncompressed forms are two keys.
struct P256Key {
  workloads::P256Number x;
  workloads::P256Number y;
  workloads::P256KeyForm form;

  bool signs(const workloads::P256Request& request) const {
    return std::memcmp(&x, &request.key_x, sizeof x) == 0 && form == request.key_form &&
           (form != workloads::P256KeyForm::kUncompressed || std::memcmp(&y, &request.key_y, sizeof y) == 0);
  }
};

// Its slot is not given to another key for as long as this object lives.
struct P256KeyTable {
  P256Key key;
  std::uint32_t slot;
  std::uint32_t seal;
  std::atomic<std::uint64_t> last_used;  // By the cache's clock.
};

using P256KeyTables = std::vector<std::shared_ptr<P256KeyTable>>;

// The tables that were ready at one moment. A batch holds one while it is in flight, and so needs no lock.
class P256KeyDirectory {
 public:
  P256KeyDirectory(P256KeyTables tables, std::uint64_t salt);

  const P256KeyTables& tables() const { return tables_; }

  // The table of the request's key, if there is one, which then counts as used at time `now`.
  const P256KeyTable* use(const workloads::P256Request& request, std::uint64_t now) const {
    for (std::size_t place = hash(request.key_x);; ++place) {
      P256KeyTable* table = index_[place & (index_.size() - 1)];
      if (!table) return nullptr;
      if (!table->key.signs(request)) continue;
      if (table->last_used.load(std::memory_order_relaxed) < now) {
        table->last_used.store(now, std::memory_order_relaxed);
      }
      return table;
    }
  }

  // 16 bits. Salted, so that nobody can choose keys that collide.
  std::size_t hash(const workloads::P256Number& x) const {
    std::uint64_t low = 0;
    std::memcpy(&low, &x[24], sizeof low);
    return low * salt_ >> 48;
  }

 private:
  P256KeyTables tables_;
  std::uint64_t salt_;
  std::vector<P256KeyTable*> index_;  // Open addressing, so sparse that a search seldom takes a second step.
};

// Thread-safe. Its clock counts requests.
class P256KeyCache {
 public:
  struct Limits {
    std::size_t slots;     // At most 4,096, numbered from 1: slot 0 is the generator's.
    std::size_t earn;      // A key earns a table with this many valid signatures in a period. At most 65,535.
    std::uint64_t period;  // A table that has gone unused for this long may give way to another.
  };

  struct Visit {
    std::shared_ptr<const P256KeyDirectory> directory;
    std::uint64_t now;  // In coarse steps, so that a busy table's time seldom needs writing.
  };

  explicit P256KeyCache(Limits limits);

  // Starts a batch of so many requests.
  Visit visit(std::size_t requests);

  // Counts requests that were found valid without a table. Forgeries earn nothing, and neither do invalid keys.
  void credit(std::span<const workloads::P256Request* const> requests);

  // Gives slots to the keys that have earned them. The caller builds those tables, and then publishes them.
  P256KeyTables claim();
  void publish(const P256KeyTables& tables);

 private:
  std::size_t retire_idle_tables(std::size_t most);
  bool has_slot(const workloads::P256Request& request) const;

  const Limits limits_;
  const std::uint64_t salt_;
  std::mutex mutex_;
  std::uint64_t now_ = 0;
  std::shared_ptr<const P256KeyDirectory> directory_;
  std::vector<std::weak_ptr<P256KeyTable>> slots_;
  std::vector<std::uint16_t> credits_;  // By hash. Keys that share a count only earn at the wrong time.
  std::uint64_t credited_ = 0;          // In this period.
  std::vector<workloads::P256Request> earned_;
};

}  // namespace convoy::gpu
