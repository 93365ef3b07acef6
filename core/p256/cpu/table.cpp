#include "core/p256/cpu/table.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <utility>
#include <vector>

namespace convoy::p256 {
namespace {

// As many as share an inversion. More would gain little, and their scratch would outgrow the allocator's heap.
constexpr std::size_t kAdditionsAtOnce = 256;

struct Row {
  Point* entries;
  unsigned width;
};

// A row of multiples of B grows in levels. Level k adds 2^k B to the first 2^(k-1) entries, to make the next as many.
// Until then 2^k B waits in the last of those. An odd multiple below 2^k is never equal or opposite to it.
Point* place_of_power(const Row& row, unsigned level) { return &row.entries[(std::size_t{1} << level) - 1]; }

void append_rows(std::vector<Row>& rows, Layout layout, Point* entries) {
  for (unsigned row = 0; row < layout.rows; entries += row_size(layout.width(row++))) {
    rows.push_back({entries, layout.width(row)});
  }
}

// The rows go key by key, from the lowest digit up, and cover as many bits for each key.
void write_powers(const Curve& curve, std::span<const PublicKey> keys, std::span<const Row> rows) {
  std::vector<Point*> places;
  places.reserve(rows.size() * rows[0].width);
  for (const Row& row : rows) {
    for (unsigned level = 0; level < row.width; ++level) places.push_back(place_of_power(row, level));
  }
  curve.write_powers_var(keys, places);
}

// Makes the additions that are numbered from `first` to before `end`, level by level. Returns whether none is left.
bool fill(const Curve& curve, std::span<const Row> rows, std::size_t first, std::size_t end) {
  std::vector<Addition> additions;
  additions.reserve(kAdditionsAtOnce);
  const auto flush = [&] {
    if (!additions.empty()) curve.add_pairs_var(additions);
    additions.clear();
  };
  std::size_t number = 0;
  for (unsigned level = 1; level < rows[0].width; ++level) {
    const std::size_t count = row_size(level);
    for (const Row& row : rows) {
      if (level >= row.width) break;
      for (std::size_t i = std::max(first, number) - number; i < count && number + i < end; ++i) {
        additions.push_back({&row.entries[i], place_of_power(row, level), &row.entries[count + i]});
        if (additions.size() == kAdditionsAtOnce) flush();
      }
      number += count;
    }
    flush();
  }
  return number <= end;
}

template <bool kHasEveryRow>
void write_digits_var(Layout layout, const Point* row, const U256& scalar, Term* terms, std::size_t stride) {
  const OddDigits digits(scalar);
  unsigned digit = 0, position = 0;
  const auto write_until = [&](unsigned end) {
    for (const unsigned width = layout.width(digit); digit < end; position += width, ++digit) {
      const auto [index, is_negative] = digits.at(position, width);
      terms[digit * stride] = Term::of(&row[index], is_negative != 0);
      if constexpr (kHasEveryRow) {
        __builtin_prefetch(&row[index]);
        row += row_size(width);
      }
    }
  };
  write_until(layout.wider_rows());
  write_until(layout.rows);
}

constexpr unsigned kSingleRowWidth = SingleRows::kLayout.width(0);

}  // namespace

Table::Table(Layout layout, void* storage)
    : layout_(layout),
      allocated_(storage ? nullptr : std::make_unique_for_overwrite<Point[]>(table_bytes(layout) / sizeof(Point))),
      entries_(storage ? static_cast<Point*>(storage) : allocated_.get()) {}

bool Table::build(const Curve& curve, const PublicKey& key, std::size_t most_entries) {
  std::vector<Row> rows;
  rows.reserve(layout_.rows);
  append_rows(rows, layout_, entries_);
  // The fences keep these writes of built_ on either side of those to the entries, for the child of a fork to see.
  const std::size_t first = std::exchange(built_, 0);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (first == 0) write_powers(curve, {&key, 1}, rows);
  const bool is_complete = fill(curve, rows, first, first + most_entries);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  built_ = first + most_entries;
  return is_complete;
}

void Table::build_all(const Curve& curve, std::span<const PublicKey> keys, std::span<Table* const> tables) {
  std::vector<Row> rows;
  for (Table* table : tables) {
    table->built_ = 0;
    append_rows(rows, table->layout_, table->entries_);
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  write_powers(curve, keys, rows);
  std::span<const Row> rest = rows;
  for (const Table* table : tables) {
    fill(curve, rest.first(table->layout_.rows), 0, std::numeric_limits<std::size_t>::max());
    rest = rest.subspan(table->layout_.rows);
  }
}

void Table::write_terms_var(const U256& scalar, Term* terms, std::size_t stride) const {
  write_digits_var<true>(layout_, entries_, scalar, terms, stride);
}

SingleRows::SingleRows(const Curve& curve, std::span<const PublicKey> keys)
    : entries_(std::make_unique_for_overwrite<Point[]>(keys.size() * row_size(kSingleRowWidth))) {
  std::vector<Row> rows(keys.size());
  for (std::size_t key = 0; key < keys.size(); ++key) {
    rows[key] = {&entries_[key * row_size(kSingleRowWidth)], kSingleRowWidth};
  }
  write_powers(curve, keys, rows);
  fill(curve, rows, 0, std::numeric_limits<std::size_t>::max());
}

void SingleRows::write_terms_var(std::size_t key, const U256& scalar, Term* terms, std::size_t stride) const {
  write_digits_var<false>(kLayout, &entries_[key * row_size(kSingleRowWidth)], scalar, terms, stride);
}

}  // namespace convoy::p256
