#include "core/p256/sign/signatures.h"

#include "core/base/traces.h"

namespace convoy::p256 {
namespace {

// All the frames below `sign` fit in this.
constexpr std::size_t kStackBytes = 6144;

// Two Montgomery's steps lie between a nonce's inverse and s.
constexpr U256 kRSquaredModN = power_of_two(512, kN);

Word is_not_zero(const U256& a) { return Word{!number::is_zero(a)}; }

// `inverse` is R^2 / k. A signature that has failed could give away the key, so zeros take its place.
void finish(engine::Item& item, U256 r, const U256& inverse, Word is_nonce_in_range) {
  const auto& request = item.request_as<SigningRequest>();
  const U256 key = number_of(request.key);
  number::reduce_once(r, kN);
  number::Number<8> sum;  // At most (n - 1) (R - 1) + R - 1, whatever the key and the digest are.
  number::multiply(sum, r, key);
  number::add(sum, sum, number::resized<8>(number_of(request.digest)));
  U256 s = kModN.multiply(kModN.reduce(sum), inverse);

  const Word is_key_in_range = is_not_zero(key) & Word{number::is_below(key, kN)};
  const Word is_good = is_key_in_range & is_nonce_in_range & is_not_zero(r) & is_not_zero(s);
  number::select(r, number::mask_of(is_good), r, U256{});
  number::select(s, number::mask_of(is_good), s, U256{});
  number::to_big_endian(item.result_as<Signature>().r, r);
  number::to_big_endian(item.result_as<Signature>().s, s);
  item.declined = is_good == 0;
}

[[gnu::noinline]] void sign_leaving_traces(const SigningLanes& lanes, std::span<engine::Item> items) {
  const std::size_t count = items.size();
  SecretVector<U256> memory(3 * count);
  const std::span nonces(memory.data(), count), xs(memory.data() + count, count);
  lanes.hash(items, nonces.data());

  // A nonce above n is still worked on, so that it spoils no other. A nonce of exactly 0 or n makes every s of the
  // batch 0, and so all are declined.
  static_assert(8 * kMostSigningGroups <= 64, "each nonce has a bit");
  Word too_large = 0;
  for (std::size_t i = 0; i < count; ++i) too_large |= number::reduce_once(nonces[i], kN) << i;

  divide_all(nonces, kModN, &memory[2 * count], [&](const U256& product) {
    Division inverse = {kRSquaredModN, product, kModN};
    lanes.multiply(nonces, xs.data(), inverse);
    return inverse.value;
  });
  for (std::size_t i = 0; i < count; ++i) finish(items[i], xs[i], nonces[i], ~too_large >> i & 1);
}

}  // namespace

void sign(const SigningLanes& lanes, std::span<engine::Item> items) {
  const TraceWiper<kStackBytes> wiper;
  sign_leaving_traces(lanes, items);
}

}  // namespace convoy::p256
