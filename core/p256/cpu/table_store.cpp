#include "core/p256/cpu/table_store.h"

#include <array>
#include <exception>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

namespace convoy::p256 {
namespace {

// The fewer rows a wide table would save a key, the more uses it takes.
constexpr std::size_t uses_for_a_step(unsigned rows) {
  return kUsesForAStep * (kFirstKeyLayout.rows - kWideKeyLayout.rows) / (rows - kWideKeyLayout.rows);
}

// It lies at the start of its own block, before its entries, so that a table keeps nothing in a thread's heap.
struct alignas(64) KeyTable final : FrequentKeys::Entry {
  KeyTable(const PublicKey& point, Layout layout, TableMemory::Block own)
      : Entry(point), table(layout, this + 1), block(std::move(own)) {}

  // NOLINTNEXTLINE(bugprone-*): `admit` constructs it in place.
  static void operator delete(KeyTable* dying, std::destroying_delete_t /*tag*/) {
    const TableMemory::Block own = std::move(dying->block);
    dying->~KeyTable();
  }

  Table table;
  TableMemory::Block block;
  std::atomic<std::size_t> uses = 0;  // Since the last step towards a wider table.
};

constinit Undying<TableStore> process_store;

}  // namespace

TableStore::Reader::Reader(TableStore& store, std::size_t verifications) : reader_(store.keys_) {
  if (const auto* wide = static_cast<const KeyTable*>(reader_.find(kP256GeneratorRequest))) {
    generator_ = &wide->table;
    return;
  }
  generator_ = &store.first_generator_.get([&] {
    Table table(kFirstGeneratorLayout);
    while (!table.build(store.curve(), kGenerator, kEntriesInAStep)) {
    }
    return table;
  });
  count(store.generator_uses_, verifications, kUsesForAStep, kGenerator);
}

const Table* TableStore::Reader::find(const P256Request& request) {
  if (has_key(request, kGenerator)) return generator_;
  auto* found = static_cast<KeyTable*>(reader_.find(request));
  if (!found) return nullptr;
  const unsigned rows = found->table.layout().rows;
  if (rows > kWideKeyLayout.rows) count(found->uses, 1, uses_for_a_step(rows), found->key);
  return &found->table;
}

// A race may lose some uses, which costs less than preventing it.
void TableStore::Reader::count(std::atomic<std::size_t>& uses, std::size_t more, std::size_t due,
                               const PublicKey& key) {
  const std::size_t total = uses.load(std::memory_order_relaxed) + more;
  const bool is_chosen = total >= due && !busy_;
  if (is_chosen) busy_ = &key;
  uses.store(is_chosen ? 0 : total, std::memory_order_relaxed);
}

std::size_t TableStore::size_of(Layout layout) { return TableMemory::size_of(sizeof(KeyTable) + table_bytes(layout)); }

void TableStore::use(TableMemory& memory) {
  const std::size_t room = memory.share_of(TableMemory::Use::kCache);
  const std::size_t first_size = size_of(kFirstKeyLayout);
  if (room < first_size) return;
  memory_ = &memory;
  keys_.set_limits({.room = room,
                    .first_size = first_size,
                    .earn = kUsesThatEarnATable,
                    .period = kMissesThatMakeIdle * (room / first_size),
                    .memory = &memory});
}

bool TableStore::has_table(const P256Request& request) {
  if (!has_room()) return false;
  return has_key(request, kGenerator) || (keys_.size() > 0 && FrequentKeys::Reader(keys_).find(request) != nullptr);
}

bool TableStore::credit(Requests requests, bool may_build) {
  const std::size_t most = kMostFirstTablesAtOnce * curve().lanes();
  try {
    std::vector<Admitted> admitted;
    for (const PublicKey& key : keys_.credit(curve(), requests, most)) {
      if (key == kGenerator) continue;
      // After one refusal, the next key would be refused too.
      if (!may_build || !admit(key, kFirstKeyLayout)) break;
      admitted.push_back({key, kFirstKeyLayout});
    }
    if (!admitted.empty()) build_whole(admitted);
    return may_build && 2 * admitted.size() <= most;
  } catch (const std::bad_alloc&) {
    return false;  // The key carries on as a new one.
  }
}

void TableStore::credit(const P256Request& request) try {
  credit(std::array{&request});
} catch (const std::exception&) {
  // The vector code reports the fault when it meets it.
}

// A middle table would give way to a later key's first one, unless there is room for all.
Layout TableStore::layout_for(std::size_t uses, std::size_t keys) const {
  const bool all_fit = bytes() + keys * size_of(kMiddleKeyLayout) <= keys_.room();
  return all_fit && uses >= kUsesThatEarnAMiddleTable ? kMiddleKeyLayout : kFirstKeyLayout;
}

// Each refusal is a miss. So it tries no more keys than the room holds, or the first would grow idle before their use.
std::vector<TableStore::Admitted> TableStore::admit_ahead(std::span<const Wanted> wanted) {
  std::vector<Admitted> admitted;
  try {
    std::vector<const P256Request*> requests;
    for (const Wanted& each : wanted) requests.push_back(&each.request);
    const std::vector<std::optional<PublicKey>> keys = decode_keys(curve(), requests);
    std::size_t tries = keys_.room() / size_of(kFirstKeyLayout);
    for (std::size_t i = 0; i < wanted.size() && tries > 0; ++i) {
      const std::optional<PublicKey>& key = keys[i];
      if (!key || is_timing_key(*requests[i]) || has_table(*requests[i])) continue;
      --tries;
      if (admit(*key, wanted[i].layout)) admitted.push_back({*key, wanted[i].layout});
    }
  } catch (const std::bad_alloc&) {
    // The rest carry on as new keys.
  }
  return admitted;
}

void TableStore::build_ahead(std::span<const Admitted> admitted) try {
  build_whole(admitted);
} catch (const std::exception&) {
  // A table that was left unbuilt is taken up again, or grows idle.
}

void TableStore::build_whole(std::span<const Admitted> admitted) {
  const FrequentKeys::Reader reader(keys_);
  std::vector<std::unique_lock<TryLock>> locks;
  std::vector<KeyTable*> entries;
  std::vector<PublicKey> keys;
  std::vector<Table*> tables;
  for (const Admitted& each : admitted) {
    auto* entry = static_cast<KeyTable*>(reader.find(each.key, size_of(each.layout)));
    if (!entry || !locks.emplace_back(entry->builder, std::try_to_lock) || entry->is_ready) continue;
    entries.push_back(entry);
    keys.push_back(entry->key);
    tables.push_back(&entry->table);
  }
  if (!keys.empty()) Table::build_all(curve(), keys, tables);
  for (KeyTable* entry : entries) entry->is_ready = true;
}

void TableStore::widen(const PublicKey& key) {
  const Layout layout = key == kGenerator ? kWideGeneratorLayout : kWideKeyLayout;
  try {
    admit(key, layout);
    const FrequentKeys::Reader reader(keys_);
    auto* entry = static_cast<KeyTable*>(reader.find(key, size_of(layout)));
    if (!entry) return;
    const std::unique_lock lock(entry->builder, std::try_to_lock);
    if (lock && !entry->is_ready && entry->table.build(curve(), key, kEntriesInAStep)) entry->is_ready = true;
  } catch (const std::bad_alloc&) {
    // The narrow table still serves.
  }
}

// Returns whether the key has such a table now, built or not.
bool TableStore::admit(const PublicKey& key, Layout layout) {
  keys_.admit(key, size_of(layout), [&] {
    TableMemory::Block block = memory_->take(size_of(layout), TableMemory::Use::kCache);
    void* const start = block.data();
    return std::unique_ptr<KeyTable>(start ? new (start) KeyTable(key, layout, std::move(block)) : nullptr);
  });
  return FrequentKeys::Reader(keys_).find(key, size_of(layout)) != nullptr;
}

TableStore& table_store() { return process_store.value; }

}  // namespace convoy::p256
