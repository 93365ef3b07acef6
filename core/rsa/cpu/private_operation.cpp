// The private operation, modulo each prime. With r random, (x * r^e)^(d - 1) * x * r^(e - 1) = x^d, so blinding needs
// no inversion. A key's constants cost less than a hundredth of it, so they are made for each call, and no secret is
// kept.
#include <algorithm>
#include <memory>

#include "core/rsa/cpu/operations.h"
#include "core/rsa/cpu/ring.h"
#include "core/rsa/workload.h"

namespace convoy::rsa {
namespace {

using engine::Item;
using number::MutableWords;

// What a number of the ring works on: a request, modulo one of its primes.
struct Half {
  const RsaKey::Secrets& secrets() const { return *rsa_key_of(item).secrets(); }
  Limbs prime() const { return is_p ? secrets().p : secrets().q; }
  Limbs other_prime() const { return is_p ? secrets().q : secrets().p; }
  Limbs exponent() const { return is_p ? secrets().dp : secrets().dq; }
  Limbs coefficient() const { return is_p ? secrets().qinv : secrets().pinv; }  // 1 / the other prime.
  Bytes input() const { return item.request.first(item.request.size() / 2); }
  Bytes blinding() const { return item.request.last(item.request.size() / 2); }

  const Item& item;
  bool is_p;
};

// Its arrays are kept out of the frames that the powers run beneath, since code.cpp has little stack to wipe them in.
class Roots {
 public:
  explicit Roots(const Multiplier& multiplier)
      : ring_(multiplier, 3),
        value_(ring_.make_residues()),
        unblinder_(ring_.make_residues()),
        factor_(ring_.make_residues()),
        words_(ring_.bits() / 64),
        plain_(std::max(ring_.numbers() * (words_ + 1), 6 * words_)) {}

  // For as many requests as fit side by side. If they are too few, the last of them fills the other numbers too.
  void take(std::span<const Item> items) {
    items_ = items;
    set_primes();
    blind();
    raise_to_d_less_one();
    unblind();
    for (std::size_t request = 0; request < items.size(); ++request) combine(request);
  }

 private:
  Half half_of(std::size_t number) const { return {items_[std::min(number / 2, items_.size() - 1)], number % 2 == 0}; }

  template <class Get>
  auto each(const Get& get) const -> PerNumber<decltype(get(half_of(0)))> {
    PerNumber<decltype(get(half_of(0)))> all{};
    for (std::size_t number = 0; number < ring_.numbers(); ++number) all[number] = get(half_of(number));
    return all;
  }

  [[gnu::noinline]] void set_primes() {
    ring_.set_moduli(each([](Half half) { return bytes_of(half.prime()); }),
                     each([](Half half) { return bytes_of(Limbs(half.secrets().modulus.r_squared)); }));
  }

  [[gnu::noinline]] void reduce(Residues out, Bytes (Half::*operand)() const) {
    ring_.reduce(out, each([&](Half half) { return (half.*operand)(); }));
  }

  // Leaves the Montgomery forms of x * r^e in the value, and of x * r^(e - 1) in the unblinder.
  void blind() {
    // One random residue is as good as another, so this one serves as the Montgomery form of r. The blinding value has
    // as many bytes as n, so it is below 2^8 * p * q, and that is below R times either prime.
    reduce(value_, &Half::blinding);
    ring_.raise_var(unblinder_, value_, each([](Half half) { return rsa_key_of(half.item).e() - 1; }));

    reduce(factor_, &Half::input);
    ring_.times_r(factor_, factor_);
    ring_.times_r(factor_, factor_);
    ring_.multiply(unblinder_, unblinder_, factor_);
    ring_.multiply(value_, value_, unblinder_);
  }

  void raise_to_d_less_one() {
    PerNumber<const Word*> exponents{};
    for (std::size_t number = 0; number < ring_.numbers(); ++number) {
      const MutableWords exponent = std::span(plain_).subspan(number * (words_ + 1), words_ + 1);
      number::copy(exponent, half_of(number).exponent());
      exponent[0] ^= 1;  // It is odd.
      exponents[number] = exponent.data();
    }
    ring_.raise(value_, exponents);
  }

  // Leaves x^d times the prime's coefficient in the value, no longer in Montgomery form.
  void unblind() {
    for (std::size_t i = 0; i < ring_.numbers(); ++i) ring_.set(factor_, i, bytes_of(half_of(i).coefficient()));
    ring_.multiply(unblinder_, unblinder_, factor_);
    ring_.multiply(value_, value_, unblinder_);
  }

  // The root is the sum of each prime's residue times the other prime, modulo n.
  [[gnu::noinline]] void combine(std::size_t request) {
    const auto wide = [&](std::size_t index) { return std::span(plain_).subspan(2 * index * words_, 2 * words_); };
    const MutableWords spare = wide(2), other_prime = spare.first(words_);
    for (const std::size_t number : {2 * request, 2 * request + 1}) {
      number::copy(other_prime, half_of(number).other_prime());
      number::multiply(wide(number % 2), ring_.least(value_, number), other_prime);
    }
    number::copy(spare, half_of(2 * request).secrets().modulus.n);
    number::add_mod(wide(0), wide(0), wide(1), spare);
    number::copy(items_[request].result, wide(0));
  }

  Ring ring_;
  const Residues value_, unblinder_, factor_;
  const std::size_t words_;   // Of a prime.
  SecretVector<Word> plain_;  // The exponents, and later three numbers as long as n.
  std::span<const Item> items_;
};

}  // namespace

void take_roots(const Multiplier& multiplier, std::span<Item> items) {
  const auto roots = std::make_unique<Roots>(multiplier);
  const std::size_t side_by_side = multiplier.layout.numbers() / 2;
  for (std::size_t first = 0; first < items.size(); first += side_by_side) {
    roots->take(items.subspan(first, std::min(side_by_side, items.size() - first)));
  }
}

}  // namespace convoy::rsa
