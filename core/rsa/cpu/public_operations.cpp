// The operations modulo n.
#include <algorithm>

#include "core/rsa/cpu/operations.h"
#include "core/rsa/cpu/ring.h"
#include "core/rsa/workload.h"

namespace convoy::rsa {
namespace {

using engine::Item;

// The requests that are side by side in a ring. If they are too few, the last of them fills the other numbers too.
class Group {
 public:
  explicit Group(const Multiplier& multiplier)
      : ring_(multiplier, 3),
        operand_(ring_.make_residues()),
        base_(ring_.make_residues()),
        result_(ring_.make_residues()) {}

  // Takes the first of the requests that are left, and returns false if there are none.
  bool take(std::span<Item>& rest) {
    items_ = rest.first(std::min(rest.size(), ring_.numbers()));
    rest = rest.subspan(items_.size());
    if (!items_.empty()) set_keys();
    return !items_.empty();
  }

  std::span<Item> items() const { return items_; }
  number::Words result(std::size_t number) { return ring_.least(result_, number); }

  void write_results() {
    for (std::size_t i = 0; i < items_.size(); ++i) number::copy(items_[i].result, result(i));
  }

  // Of the first operands. The last factor is not in Montgomery form, so neither is the product.
  void raise() {
    PerNumber<Word> e_less_one{};
    for (std::size_t i = 0; i < ring_.numbers(); ++i) e_less_one[i] = keys_[i]->e() - 1;
    load(operand_, 0);
    ring_.times_r(base_, operand_);
    ring_.raise_var(result_, base_, e_less_one);
    ring_.multiply(result_, result_, operand_);
  }

  // Of the operands from this one on. Each factor brings a division by R, so the product starts from a power of R.
  void multiply(std::size_t first) {
    std::size_t end = 0;
    for (const Item& item : items_) end = std::max(end, item.request.size() / operand_bytes());
    PerNumber<Word> exponents;
    exponents.fill(end - first - 1);
    ring_.raise_var(result_, ring_.r_squared(), exponents);
    for (std::size_t index = first; index < end; ++index) {
      load(operand_, index);
      ring_.multiply(result_, result_, operand_);
    }
  }

 private:
  const Item& item_of(std::size_t number) const { return items_[std::min(number, items_.size() - 1)]; }
  std::size_t operand_bytes() const { return ring_.bits() / 8; }

  // A request that has no such operand gets 1.
  void load(Residues out, std::size_t index) {
    static constexpr std::uint8_t kOne[] = {1};
    const std::size_t offset = index * operand_bytes();
    for (std::size_t i = 0; i < ring_.numbers(); ++i) {
      const Bytes request = item_of(i).request;
      ring_.set(out, i, offset < request.size() ? request.subspan(offset, operand_bytes()) : kOne);
    }
  }

  void set_keys() {
    PerNumber<const RsaKey*> keys{};
    for (std::size_t i = 0; i < ring_.numbers(); ++i) keys[i] = &rsa_key_of(item_of(i));
    if (std::exchange(keys_, keys) == keys) return;

    const bool is_one_key = std::ranges::all_of(items_, [&](const Item& item) { return item.key == keys[0]; });
    const KeptConstants& kept = keys[0]->kept_constants();
    if (const Word* constants = is_one_key ? kept.find(ring_.layout()) : nullptr) return ring_.use_constants(constants);
    PerNumber<Bytes> moduli, seeds;
    for (std::size_t i = 0; i < ring_.numbers(); ++i) {
      const RsaKey& key = *keys[i];
      // Unbalanced primes put a key's private operations, and so their check, in a larger class than its modulus.
      const RsaKey::Modulus& modulus =
          key.modulus().class_bits == ring_.bits() ? key.modulus() : key.secrets()->modulus;
      moduli[i] = bytes_of(Limbs(modulus.n));
      seeds[i] = bytes_of(Limbs(modulus.r_squared));
    }
    ring_.set_moduli(moduli, seeds);
    if (is_one_key) kept.offer(ring_.layout(), ring_.constants());
  }

  Ring ring_;
  const Residues operand_, base_, result_;
  std::span<Item> items_;
  PerNumber<const RsaKey*> keys_{};
};

}  // namespace

void raise_to_e(const Multiplier& multiplier, std::span<Item> items) {
  for (Group group(multiplier); group.take(items);) {
    group.raise();
    group.write_results();
  }
}

void multiply_factors(const Multiplier& multiplier, std::span<Item> items) {
  for (Group group(multiplier); group.take(items);) {
    group.multiply(0);
    group.write_results();
  }
}

void check_products(const Multiplier& multiplier, std::span<Item> items) {
  const std::size_t words = multiplier.bits / 64;
  SecretVector<Word> powers(multiplier.layout.numbers() * words);
  const auto power = [&](std::size_t number) { return std::span(powers).subspan(number * words, words); };
  for (Group group(multiplier); group.take(items);) {
    group.raise();
    for (std::size_t i = 0; i < group.items().size(); ++i) number::copy(power(i), group.result(i));
    group.multiply(1);
    for (std::size_t i = 0; i < group.items().size(); ++i) {
      group.items()[i].result_as<std::uint32_t>() = number::equal(power(i), group.result(i));
    }
  }
}

}  // namespace convoy::rsa
