// Tables of a point's multiples, which turn a scalar multiplication into a sum of one entry for each digit.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "core/p256/cpu/curve.h"
#include "core/p256/cpu/odd_digits.h"

namespace convoy::p256 {

constexpr std::size_t table_bytes(Layout layout) {
  return sizeof(Point) * (layout.rows + layout.wider_rows()) * row_size(256 / layout.rows);
}

// A row for every digit.
class Table {
 public:
  // Keeps its entries in `storage`, which has table_bytes(layout) bytes, or else allocates them. The table may be read
  // once `build` has returned true.
  explicit Table(Layout layout, void* storage = nullptr);

  Layout layout() const { return layout_; }

  // Makes at most so many more entries. If a call is cut short, by an exception or a fork, the next starts afresh.
  bool build(const Curve& curve, const PublicKey& key, std::size_t most_entries);

  // Builds whole tables, one for each key. The keys are doubled side by side, so it pays to fill the lanes.
  static void build_all(const Curve& curve, std::span<const PublicKey> keys, std::span<Table* const> tables);

  // Writes terms whose sum is the scalar times the key to terms[0], terms[stride] and so on. The scalar is below n. It
  // starts to fetch the entries.
  void write_terms_var(const U256& scalar, Term* terms, std::size_t stride) const;

 private:
  Layout layout_;
  std::unique_ptr<Point[]> allocated_;
  Point* entries_;
  std::size_t built_ = 0;
};

// One row for each of several keys. It serves all the key's digits, for Curve::match_with_doubling_var.
class SingleRows {
 public:
  static constexpr Layout kLayout = {52};

  SingleRows(const Curve& curve, std::span<const PublicKey> keys);

  void write_terms_var(std::size_t key, const U256& scalar, Term* terms, std::size_t stride) const;

 private:
  std::unique_ptr<Point[]> entries_;
};

}  // namespace convoy::p256
