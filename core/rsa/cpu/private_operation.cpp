// Modulo each prime, with r random, (x * r^e)^(d - 1) * x * r^(e - 1) = x^d. So blinding needs no inversion.
#include "core/rsa/cpu/private_operation.h"

#include "core/rsa/cpu/limbs.h"
#include "core/rsa/workload.h"

namespace convoy::rsa {
namespace {

using engine::Item;
using number::MutableWords;
using number::Word;

// Once the powers are taken, the first kLanes wide numbers hold the results, and these are scratch space.
constexpr std::size_t kFirstSpare = kLanes, kSecondSpare = kLanes + 1;

Bytes input_of(const Item& item) { return item.request.first(item.request.size() / 2); }
Bytes blinding_of(const Item& item) { return item.request.last(item.request.size() / 2); }

}  // namespace

PrivateOperation::Pair::Pair(const Multiplier& multiplier, std::size_t prime_bits)
    : ring(multiplier, prime_bits),
      value(ring.make_residues()),
      unblinder(ring.make_residues()),
      factor(ring.make_residues()) {}

PrivateOperation::PrivateOperation(const Multiplier& multiplier, std::size_t class_bits)
    : multiplier_(multiplier),
      words_(class_bits / 64),
      check_(multiplier, class_bits),
      wide_numbers_(2 * kLanes * words_) {}

Word PrivateOperation::run(std::span<const Item> items, Exponentiator* exponentiator) {
  const std::span pairs(pairs_.data(), (items.size() + kSideBySide - 1) / kSideBySide);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    Pair& pair = pairs[i] ? *pairs[i] : pairs[i].emplace(multiplier_, 32 * words_);
    blind(pair, items.subspan(i * kSideBySide));
    if (exponentiator) continue;
    PerLane<Limbs> exponents;
    std::ranges::transform(pair.primes, exponents.begin(), &PrimeConstants::exponent);
    pair.ring.raise_to_secret(pair.value, exponents);
  }
  if (exponentiator) raise_with(*exponentiator, items.size());
  for (std::optional<Pair>& pair : pairs) unblind(*pair);
  for (std::size_t i = 0; i < items.size(); ++i) combine(i, rsa_key_of(items[i]).secrets()->modulus.n);
  return check_and_release(items);
}

// Leaves the Montgomery forms of x * r^e in `value`, and of x * r^(e - 1) in `unblinder`.
void PrivateOperation::blind(Pair& pair, std::span<const Item> items) {
  PerLane<Bytes> inputs, blindings;
  PerLane<Word> e_less_one;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    const Item& item = items[lane / 2 % items.size()];
    pair.primes[lane] = private_constants(rsa_key_of(item)).primes[lane % 2];
    pair.ring.set_modulus(lane, pair.primes[lane].modulus);
    inputs[lane] = input_of(item);
    blindings[lane] = blinding_of(item);
    e_less_one[lane] = rsa_key_of(item).e() - 1;
  }
  // One random residue is as good as another, so this one serves as the Montgomery form of r. The blinding value has
  // as many bytes as n, so it is below 2^8 * p * q, and that is below R times either prime.
  static_assert(kSpareBits >= 8);
  pair.ring.reduce(pair.value, blindings);
  pair.ring.raise_to_public(pair.unblinder, pair.value, e_less_one);

  pair.ring.reduce(pair.factor, inputs);
  pair.ring.times_r(pair.factor, pair.factor);
  pair.ring.times_r(pair.factor, pair.factor);
  pair.ring.multiply(pair.unblinder, pair.unblinder, pair.factor);
  pair.ring.multiply(pair.value, pair.value, pair.unblinder);
}

void PrivateOperation::raise_with(Exponentiator& exponentiator, std::size_t requests) {
  std::array<Exponentiator::Power, 2 * kLanes> all;
  const std::span powers(all.data(), 2 * requests);
  for (std::size_t i = 0; i < powers.size(); ++i) {
    Pair& pair = *pairs_[i / kLanes];
    const std::size_t lane = i % kLanes;
    if (lane == 0) pair.ring.over_r(pair.value, pair.value);
    powers[i] = {wide_number(i), pair.primes[lane].exponent, pair.primes[lane].modulus.value};
    pair.ring.read(powers[i].value, pair.value, lane);
  }
  exponentiator.raise(powers);
  for (std::size_t first = 0; first < powers.size(); first += kLanes) {
    Pair& pair = *pairs_[first / kLanes];
    PerLane<Bytes> raised;
    for (std::size_t lane = 0; lane < kLanes; ++lane) raised[lane] = bytes_of(wide_number(first + lane));
    pair.ring.reduce(pair.value, raised);
    pair.ring.times_r(pair.value, pair.value);
    pair.ring.times_r(pair.value, pair.value);
  }
}

// Leaves x^d times the prime's coefficient in `value`, no longer in Montgomery form.
void PrivateOperation::unblind(Pair& pair) {
  for (std::size_t lane = 0; lane < kLanes; ++lane) set_lane(pair.factor.data(), lane, pair.primes[lane].coefficient);
  pair.ring.multiply(pair.unblinder, pair.unblinder, pair.factor);
  pair.ring.multiply(pair.value, pair.value, pair.unblinder);
}

// The result is the sum of each prime's residue times the other prime, modulo n.
void PrivateOperation::combine(std::size_t request, Limbs n) {
  Pair& pair = *pairs_[request / kSideBySide];
  const MutableWords result = wide_number(request), term = wide_number(kFirstSpare), spare = wide_number(kSecondSpare);
  const MutableWords residue = spare.first(words_ / 2), other_prime = spare.last(words_ / 2);
  for (const std::size_t half : {0, 1}) {
    const std::size_t lane = 2 * (request % kSideBySide) + half;
    pair.ring.read(residue, pair.value, lane);
    number::copy(other_prime, pair.primes[lane ^ 1].modulus.value);
    number::multiply(half == 0 ? result : term, residue, other_prime);
  }
  number::copy(spare, n);
  number::add_mod(result, result, term, spare);
}

// The check starts afresh from the request and the modulus, so it shares no number with what it checks.
Word PrivateOperation::check_and_release(std::span<const Item> items) {
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    const std::size_t request = lane % items.size();
    const RsaKey& key = rsa_key_of(items[request]);
    check_.set(lane, private_constants(key).modulus, key.e(), bytes_of(wide_number(request)));
  }
  check_.raise();

  Word failures = 0;
  const MutableWords spare = wide_number(kFirstSpare);
  for (std::size_t i = 0; i < items.size(); ++i) {
    number::copy(spare, input_of(items[i]));
    Word is_right = number::equal(check_.power(i), spare);
    number::copy(spare, rsa_key_of(items[i]).secrets()->modulus.n);
    is_right &= static_cast<Word>(number::is_below(wide_number(i), spare));

    number::copy(spare, items[i].result);
    number::select(spare, number::mask_of(is_right), wide_number(i), spare);
    number::copy(items[i].result, spare);
    failures |= (is_right ^ 1) << i;
  }
  return failures;
}

}  // namespace convoy::rsa
