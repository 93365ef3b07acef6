// The parts of signing that run on vector lanes, as one processor does them best.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "core/p256/cpu/euclid.h"
#include "core/p256/cpu/table.h"

namespace convoy::p256 {

// It holds a table of one point's multiples. No branch or address in its functions depends on a key or a nonce. They
// wipe what they allocate, and leave the stack and the registers to their caller.
class SigningLanes {
 public:
  virtual ~SigningLanes() = default;

  // The most requests or nonces that it takes at once.
  virtual std::size_t capacity() const = 0;

  // Gives each SigningRequest its candidate for a nonce, which may be any number.
  virtual void hash(std::span<const engine::Item> items, U256* nonces) const = 0;

  // Writes the x of each nonce times the point. If any addition meets equal or opposite points, every x is 0.
  //
  // That ends in a division, and a second one costs little beside it. So it also carries out `beside`.
  virtual void multiply(std::span<const U256> nonces, U256* xs, Division& beside) const = 0;
};

// A lone nonce is spread over the lanes. In a batch, each has a lane of its own.
enum class Spread { kLone, kBatch };

// Of lanes, in a batch. More would gain little, and would outgrow the second-level cache.
inline constexpr std::size_t kMostSigningGroups = 8;

// Fewer rows would save additions, but take longer to read. A batch shares that cost.
constexpr Layout signing_layout(Spread spread, std::size_t lanes) {
  return {spread == Spread::kBatch ? 37U : lanes == 8 ? 48U : 44U};
}

// These build the table, with the curve of their own instruction set. They exist only on x86-64.
using MakeSigningLanes = std::unique_ptr<const SigningLanes>(const Curve& curve, Spread spread, const PublicKey& point);
MakeSigningLanes avx2_signing_lanes, ifma_signing_lanes;

// The entries of a Table, row after row.
inline std::unique_ptr<Point[]> multiples_var(const Curve& curve, const PublicKey& point, Layout layout) {
  const std::size_t count = table_bytes(layout) / sizeof(Point);
  auto entries = std::make_unique_for_overwrite<Point[]>(count);
  Table(layout, entries.get()).build(curve, point, count);
  return entries;
}

}  // namespace convoy::p256
