#include "core/rapid_auth/field_table.h"

#include <utility>

namespace convoy::rapid_auth {
namespace {

std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

}  // namespace

const FieldTable::Entry* FieldTable::find(std::size_t field, Bytes value) const {
  const auto found = fields_[field].find(as_text(value));
  return found == fields_[field].end() ? nullptr : &found->second;
}

const FieldTable::Entry& FieldTable::add(std::size_t field, Bytes value) {
  const auto [place, is_new] = fields_[field].try_emplace(as_text(value));
  if (is_new) unsigned_.push_back({field, &*place});
  return place->second;
}

void FieldTable::add_copy(std::size_t field, Bytes value) {
  if (!find(field, value)) add(field, bytes_of(std::span(copies_.emplace_front(as_text(value)))));
}

std::size_t FieldTable::sign_new(engine::Engine& engine, const PrivateKey& private_key, const PublicKey& public_key) {
  private_key.raise(engine, unsigned_.size(), public_key.modulus(), [&](std::size_t index) -> MutableBytes {
    auto& [value, entry] = *unsigned_[index].value;
    entry.resize(public_key.size());
    public_key.hash_field(entry, unsigned_[index].field, bytes_of(std::span(value)));
    return entry;
  });
  return std::exchange(unsigned_, {}).size();
}

}  // namespace convoy::rapid_auth
