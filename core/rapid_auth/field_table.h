// The signed hashes h(i, m)^d of field values. With one observed signature they sign any message, so they are as
// secret as the key.
#pragma once

#include <cstddef>
#include <forward_list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/rapid_auth/private_key.h"
#include "core/rapid_auth/public_key.h"

namespace convoy::rapid_auth {

class FieldTable {
 public:
  using Entry = SecretVector<std::uint8_t>;

  explicit FieldTable(std::size_t field_count) : fields_(field_count) {}

  // Null if there is none.
  const Entry* find(std::size_t field, Bytes value) const;

  // The entry for a value, which is empty until `sign_new` and stays where it is. The value must outlive the table.
  const Entry& add(std::size_t field, Bytes value);

  // The same for a value that the table must keep.
  void add_copy(std::size_t field, Bytes value);

  // Fills in the entries that were added, and returns how many there were.
  std::size_t sign_new(engine::Engine& engine, const PrivateKey& private_key, const PublicKey& public_key);

 private:
  using Values = std::unordered_map<std::string_view, Entry>;

  struct Unsigned {
    std::size_t field;
    Values::value_type* value;
  };

  std::forward_list<std::string> copies_;
  std::vector<Values> fields_;
  std::vector<Unsigned> unsigned_;
};

}  // namespace convoy::rapid_auth
