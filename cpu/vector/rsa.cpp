#include "cpu/vector/rsa.h"

#include <bit>
#include <optional>
#include <stdexcept>

#include "cpu/vector/rsa_crt.h"

namespace convoy::vector {
namespace {

using batch::Item;
using workloads::rsa_key_of;
using workloads::rsa_operands;
using workloads::RsaKey;
using workloads::RsaKind;

// Items go in groups of up to kLanes. All that is secret lives on the stack, which is wiped once, after the batch.
template <class T>
using Group = std::array<T, kLanes>;

template <std::size_t kWords>
Number<kWords> operand(const Item& item, std::size_t index) {
  return resized<kWords>(rsa_operands(item).subspan(2 * kWords * index, 2 * kWords));
}

template <std::size_t kWords>
const RsaKey::Modulus& modulus_of(const Item& item) {
  const RsaKey& key = rsa_key_of(item);
  return key.modulus().class_bits == 64 * kWords ? key.modulus() : key.secrets()->modulus;
}

template <std::size_t kWords>
void raise_to_e_on_host(const Item& item, Number<kWords>& value) {
  const Word e = rsa_key_of(item).e();
  const Montgomery<kWords> ring(resized<kWords>(modulus_of<kWords>(item).n));
  const Number<kWords> base = ring.multiply(value, resized<kWords>(modulus_of<kWords>(item).r_squared));
  value = base;
  for (Word bit = std::bit_floor(e) / 2; bit != 0; bit /= 2) {
    value = ring.multiply(value, value);
    if ((e & bit) != 0) value = ring.multiply(value, base);
  }
  value = ring.multiply(value, {1});
}

template <std::size_t kWords>
void raise_to_e_on_lanes(Exponentiator& lanes, std::span<const Item> items, Group<Number<kWords>>& values) {
  Group<Number<kWords>> moduli;
  Group<Word> exponents{};
  Group<Power> powers;
  for (std::size_t i = 0; i < items.size(); ++i) {
    moduli[i] = widened(resized<kWords>(modulus_of<kWords>(items[i]).n));
    exponents[i] = rsa_key_of(items[i]).e();
    powers[i] = {values[i].data(), &exponents[i], moduli[i].data()};
  }
  lanes.raise({powers.data(), items.size()}, kWords, std::bit_width(std::ranges::max(exponents)));
  for (std::size_t i = 0; i < items.size(); ++i) {
    const RsaKey::Modulus& modulus = modulus_of<kWords>(items[i]);
    const Number<kWords> n = resized<kWords>(modulus.n);
    if (moduli[i] == n) {
      reduce_once(values[i], n);
    } else {
      const Montgomery<kWords> ring(n);
      values[i] = ring.reduce(resized<2 * kWords>(ring.multiply(values[i], resized<kWords>(modulus.r_squared))));
    }
  }
}

// Raises each value to its item's public exponent.
template <std::size_t kWords>
void raise_to_e(Exponentiator& lanes, std::span<const Item> items, Group<Number<kWords>>& values) {
  if constexpr (kWords <= kMostLaneWords) {
    raise_to_e_on_lanes(lanes, items, values);
  } else {
    for (std::size_t i = 0; i < items.size(); ++i) raise_to_e_on_host(items[i], values[i]);
  }
}

// The request's random number, less the bits that could make it n or more.
template <std::size_t kWords>
Number<kWords> blinding_of(const Item& item) {
  const std::size_t top_bit = rsa_key_of(item).bits() - 1;
  Number<kWords> random = operand<kWords>(item, 1);
  random[top_bit / 64] &= (Word{1} << top_bit % 64) - 1;
  return random;
}

// Each prime has a lane of its own, so four requests are enough to fill them.
template <std::size_t kWords>
Group<Number<kWords>> raise_to_d(Exponentiator& lanes, std::span<const Item> items) {
  using Key = CrtKey<kWords / 2>;
  using Prime = CrtPrime<kWords / 2>;
  Group<std::optional<Key>> made;
  Group<const Key*> keys;
  Group<Word> e_less_one{};
  std::array<typename Prime::Half, 2 * kLanes> halves;
  std::array<Power, 2 * kLanes> all_powers;
  const std::span powers(all_powers.data(), 2 * items.size());

  for (std::size_t i = 0; i < items.size(); ++i) {
    const RsaKey& key = rsa_key_of(items[i]);
    keys[i] = i > 0 && items[i].key == items[i - 1].key ? keys[i - 1] : &made[i].emplace(*key.secrets());
    e_less_one[i] = key.e() - 1;
    const Number<kWords> random = blinding_of<kWords>(items[i]);
    for (const std::size_t h : {2 * i, 2 * i + 1}) {
      powers[h] = keys[i]->primes[h % 2].start(halves[h], random, &e_less_one[i]);
    }
  }
  lanes.raise(powers, Prime::kLaneWords, std::bit_width(std::ranges::max(e_less_one)));

  for (std::size_t h = 0; h < powers.size(); ++h) {
    powers[h] = keys[h / 2]->primes[h % 2].blind(halves[h], operand<kWords>(items[h / 2], 0));
  }
  lanes.raise(powers, Prime::kLaneWords, 32 * kWords);

  Group<Number<kWords>> roots{};
  for (std::size_t i = 0; i < items.size(); ++i) {
    const auto& [p, q] = keys[i]->primes;
    roots[i] = keys[i]->combine(p.unblind(halves[2 * i]), q.unblind(halves[2 * i + 1]));
  }
  return roots;
}

template <std::size_t kWords>
bool equal(const Number<kWords>& a, const Number<kWords>& b) {
  Word differences = 0;
  for (std::size_t i = 0; i < kWords; ++i) differences |= a[i] ^ b[i];
  return differences == 0;
}

// Nothing checks a public result, so its modulus is tried first.
template <std::size_t kWords>
void decline_unsafe_moduli(RsaLanes& lanes, std::span<Item> items) {
  const auto serial_of = [](const Item& item) { return rsa_key_of(item).serial(); };
  const auto slot_of = [&](const Item& item) {
    return &lanes.safe_serials[serial_of(item) % lanes.safe_serials.size()];
  };
  if (std::ranges::all_of(items, [&](const Item& item) { return *slot_of(item) == serial_of(item); })) return;

  Group<Number<kWords>> moduli;
  Group<const Word*> pointers;
  for (std::size_t i = 0; i < items.size(); ++i) {
    moduli[i] = widened(resized<kWords>(modulus_of<kWords>(items[i]).n));
    pointers[i] = moduli[i].data();
  }
  const Group<bool> are_safe = lanes.exponentiator.try_moduli({pointers.data(), items.size()}, kWords);
  for (std::size_t i = 0; i < items.size(); ++i) {
    items[i].declined = !are_safe[i];
    if (are_safe[i]) *slot_of(items[i]) = serial_of(items[i]);
  }
}

template <std::size_t kWords>
[[gnu::noinline]] void run_public(RsaLanes& lanes, std::span<Item> items) {
  if constexpr (kWords <= kMostLaneWords) decline_unsafe_moduli<kWords>(lanes, items);
  Group<Number<kWords>> values;
  for (std::size_t i = 0; i < items.size(); ++i) values[i] = operand<kWords>(items[i], 0);
  raise_to_e(lanes.exponentiator, items, values);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (!items[i].declined) std::memcpy(items[i].result.data(), &values[i], sizeof values[i]);
  }
}

template <std::size_t kWords>
[[gnu::noinline]] void run_private(Exponentiator& lanes, std::span<Item> items) {
  const Group<Number<kWords>> roots = raise_to_d<kWords>(lanes, items);
  Group<Number<kWords>> powers = roots;
  raise_to_e(lanes, items, powers);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (equal(powers[i], operand<kWords>(items[i], 0))) {
      std::memcpy(items[i].result.data(), &roots[i], sizeof roots[i]);
      continue;
    }
    // A key with a false prime or an unsafe modulus gives the same wrong result every time. A passing fault does not.
    const std::span<Item> suspect = items.subspan(i, 1);
    Group<Number<kWords>> again = raise_to_d<kWords>(lanes, suspect);
    raise_to_e(lanes, suspect, again);
    if (!equal(again[0], powers[i])) throw std::runtime_error("a private RSA result failed its check");
    items[i].declined = true;
  }
}

// Wipes what the functions that its owner called have left behind.
template <std::size_t kStackBytes>
struct Sweeper {
  [[gnu::noinline]] ~Sweeper() {
    std::array<std::uint8_t, kStackBytes> stack;
    wipe(stack);
    lanes.wipe();
  }

  Exponentiator& lanes;
};

template <std::size_t kIndex = 0>
void run_class(RsaLanes& lanes, const workloads::RsaWorkload& workload, std::span<Item> items) {
  constexpr std::size_t kWords = workloads::kRsaClassBits[kIndex] / 64;
  if constexpr (kIndex + 1 < workloads::kRsaClassBits.size()) {
    if (workload.class_bits() != 64 * kWords) return run_class<kIndex + 1>(lanes, workload, items);
  }
  // Our own frames hold up to 20 numbers for each request.
  const Sweeper<kLaneStackBytes + 20 * sizeof(Group<Number<kWords>>)> sweeper{lanes.exponentiator};
  for (std::size_t first = 0; first < items.size(); first += kLanes) {
    const std::span<Item> group = items.subspan(first, std::min(kLanes, items.size() - first));
    workload.kind() == RsaKind::kPrivate ? run_private<kWords>(lanes.exponentiator, group)
                                         : run_public<kWords>(lanes, group);
  }
}

}  // namespace

bool can_run(const workloads::RsaWorkload& workload) {
  return workload.kind() == RsaKind::kPrivate ||
         (workload.kind() == RsaKind::kPublic && workload.class_bits() <= 64 * kMostLaneWords);
}

void run_rsa(RsaLanes& lanes, const workloads::RsaWorkload& workload, std::span<Item> items) {
  run_class(lanes, workload, items);
}

}  // namespace convoy::vector
