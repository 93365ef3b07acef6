// The point arithmetic that verification needs, as one processor does it best. It works on many points at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/base/instruction_set.h"
#include "core/p256/cpu/numbers.h"

namespace convoy::p256 {

// A point that is known to be on the curve.
struct PublicKey {
  P256Number x, y;

  friend bool operator==(const PublicKey&, const PublicKey&) = default;
};

// An entry of a table: one cache line. Its coordinates are below p, and mean something only to the Curve that made it.
struct alignas(64) Point {
  U256 x, y;
};

// An entry or its negative: the entry's address, with the sign in its lowest bit.
struct Term {
  Word bits;

  static Term of(const Point* point, bool is_negative) {
    return {reinterpret_cast<std::uintptr_t>(point) | std::uintptr_t{is_negative}};
  }
  bool is_negative() const { return (bits & 1) != 0; }
  const Point& point() const {
    return *reinterpret_cast<const Point*>(bits & ~std::uintptr_t{1});  // NOLINT(performance-no-int-to-ptr)
  }
};

// Divides the 256 bits of a scalar among so many digits, as evenly as it can. The wider digits are the lower ones.
struct Layout {
  unsigned rows;  // A multiple of 4, from 16 to 64.

  constexpr unsigned wider_rows() const { return 256 % rows; }
  constexpr unsigned width(unsigned row) const { return 256 / rows + (row < wider_rows() ? 1 : 0); }
};

// Whether a sum's x is r modulo n. It is unknown if an addition met equal or opposite points, which covers every sum
// that is the point at infinity.
enum class Match { kNo, kYes, kUnknown };

// Several sums side by side. Term t of sum i is terms[t * r.size() + i].
struct Sums {
  std::span<const Term> terms;
  std::span<const U256> r;  // Below n. Their number is a multiple of the lanes.
  std::span<Match> matches;
};

// A signature is valid if u1 G + u2 key is R or -R, where R is a point whose x is r. Multiplied by any v, that is
// (v u1) G + u key = v R or -v R, with u = v u2. Both u and v can be made half as long as u2 (Antipa and others,
// "Accelerated verification of ECDSA signatures", 2005).
struct HalvedSum {
  struct {
    U256 x, y;
  } key;                        // On the curve.
  U256 r;                       // The only x that is r modulo n.
  U256 f;                       // r^3 - 3r + b.
  U256 u, v;                    // In [1, n).
  std::span<const Term> terms;  // Of (v u1) G, and as many in each sum. The number is a multiple of 4, and at least 8.
};

struct Addition {
  const Point* a;
  const Point* b;  // Neither a nor its negative.
  Point* sum;
};

// Stateless, and only for public data. Its functions throw std::bad_alloc if they are short of memory, but
// `match_one_var` allocates nothing.
class Curve {
 public:
  virtual const char* name() const = 0;
  virtual std::size_t lanes() const = 0;

  // Replaces each number below p by a square root of it, if it has one.
  virtual void take_square_roots(std::span<U256> values) const = 0;

  // Writes 2^i times key k to places[k * count + i], for each i below count = places.size() / keys.size().
  virtual void write_powers_var(std::span<const PublicKey> keys, std::span<Point* const> places) const = 0;

  // Reads all the operands before it writes any sum.
  virtual void add_pairs_var(std::span<const Addition> additions) const = 0;

  // Spreads one sum over the lanes. The number of terms is a multiple of 4, and at least 16.
  virtual Match match_one_var(std::span<const Term> terms, const U256& r) const = 0;

  // The sums share inversions, so this gives up on all of them, and returns false, if one has nothing to invert.
  virtual bool match_many_var(const Sums& sums) const = 0;

  // Each sum's first terms stand for the digits of a scalar, and are doubled up to their places. The rest are added.
  virtual void match_with_doubling_var(Layout digits, const Sums& sums) const = 0;

  // Takes one sum for each four lanes, or fewer. A match is also unknown if a multiple of R is the point at infinity.
  virtual void match_halved_var(std::span<const HalvedSum> sums, std::span<Match> matches) const = 0;

 protected:
  ~Curve() = default;
};

// On one, four and eight lanes. The last two exist only on x86-64, and need their instruction sets.
const Curve& word_curve();
const Curve& avx2_curve();
const Curve& ifma_curve();

inline const Curve& curve_for([[maybe_unused]] InstructionSet set) {
#ifdef __x86_64__
  if (set == InstructionSet::kIfma) return ifma_curve();
  if (set == InstructionSet::kAvx2) return avx2_curve();
#endif
  return word_curve();
}

inline const Curve& best_curve() { return curve_for(usable_instruction_set()); }

}  // namespace convoy::p256
