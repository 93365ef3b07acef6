#include "cpu/vector/lanes.h"

#include <crypto_mb/cpu_features.h>
#include <crypto_mb/exp.h>
#include <crypto_mb/rsa.h>

#include <stdexcept>
#include <string>

#include "base/bytes.h"

namespace convoy::vector {
namespace {

template <class T, class Visit>
void in_groups(std::span<T> all, Visit visit) {
  for (std::size_t first = 0; first < all.size(); first += kLanes) {
    visit(all.subspan(first, std::min(kLanes, all.size() - first)));
  }
}

// A pointer for each lane. Spare lanes repeat the first: a null one would count as an error, and hide real ones.
template <class T, class Part>
auto for_lanes(std::span<T> group, Part part) {
  std::array<decltype(part(group[0])), kLanes> pointers;
  for (std::size_t lane = 0; lane < kLanes; ++lane) pointers[lane] = part(group[lane < group.size() ? lane : 0]);
  return pointers;
}

// A number for each lane.
struct Numbers {
  Numbers() {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      words[lane] = storage[lane].data();
      bytes[lane] = reinterpret_cast<int8u*>(words[lane]);
    }
  }

  std::array<Number<kMostLaneWords>, kLanes> storage;
  Word* words[kLanes];
  int8u* bytes[kLanes];
};

void check(mbx_status status) {
  if (status != MBX_STATUS_OK) throw std::runtime_error("crypto_mb returned status " + std::to_string(status));
}

}  // namespace

// Processors with only the 256-bit AVX-IFMA run some of crypto_mb, but not its general exponentiation.
bool has_lanes() { return mbx_get_algo_info(MBX_ALGO_EXP) == MBX_WIDTH_MB8; }

void Exponentiator::raise(std::span<const Power> powers, std::size_t words, std::size_t exponent_bits) {
  in_groups(powers, [&](std::span<const Power> group) { raise_group(group, words, exponent_bits); });
}

void Exponentiator::raise_group(std::span<const Power> group, std::size_t words, std::size_t exponent_bits) {
  const int bits = static_cast<int>(64 * words);
  const auto bases = for_lanes(group, [](const Power& power) { return power.value; });
  const auto exponents = for_lanes(group, [](const Power& power) { return power.exponent; });
  const auto moduli = for_lanes(group, [](const Power& power) { return power.modulus; });
  const bool is_full_length = exponent_bits == 64 * words;
  const bool is_65537 = exponent_bits <= 64 && std::ranges::all_of(exponents, [](auto* e) { return *e == 65537; });
  Numbers out;

  if (!is_full_length && !is_65537) {
    const int size = mbx_exp_BufferSize(bits);
    check(mbx_exp_mb8(out.words, bases.data(), exponents.data(), static_cast<int>(exponent_bits), moduli.data(), bits,
                      scratch(size), size));
    for (std::size_t lane = 0; lane < group.size(); ++lane) std::copy_n(out.words[lane], words, bases[lane]);
    return;
  }

  // The functions for RSA are more finely tuned, and take any odd modulus. Their values are big-endian.
  Numbers in;
  for (std::size_t lane = 0; lane < kLanes; ++lane) reverse_bytes(in.words[lane], bases[lane], words);
  const mbx_RSA_Method* method = is_65537 ? mbx_RSA_pub65537_Method(bits) : mbx_RSA_private_Method(bits);
  std::uint8_t* buffer = scratch(mbx_RSA_Method_BufSize(method));
  check(is_65537 ? mbx_rsa_public_mb8(in.bytes, out.bytes, moduli.data(), bits, method, buffer)
                 : mbx_rsa_private_mb8(in.bytes, out.bytes, exponents.data(), moduli.data(), bits, method, buffer));
  for (std::size_t lane = 0; lane < group.size(); ++lane) reverse_bytes(bases[lane], out.words[lane], words);
}

// 1 to the power of 1 comes out as the library's constant divided by the right one.
std::array<bool, kLanes> Exponentiator::try_moduli(std::span<const Word* const> moduli, std::size_t words) {
  static constexpr Number<kMostLaneWords> kOne = {1};
  std::array<Number<kMostLaneWords>, kLanes> values;
  values.fill(kOne);
  std::array<Power, kLanes> powers;
  for (std::size_t i = 0; i < moduli.size(); ++i) powers[i] = {values[i].data(), kOne.data(), moduli[i]};
  raise({powers.data(), moduli.size()}, words, 1);
  std::array<bool, kLanes> are_safe{};
  for (std::size_t i = 0; i < moduli.size(); ++i) are_safe[i] = values[i] == kOne;
  return are_safe;
}

std::uint8_t* Exponentiator::scratch(int size) {
  const auto needed = static_cast<std::size_t>(size);
  if (needed > scratch_.size()) {
    wipe();
    scratch_.resize(needed);
  }
  dirty_ = std::max(dirty_, needed);
  return scratch_.data();
}

void Exponentiator::wipe() {
  convoy::wipe({scratch_.data(), dirty_});
  dirty_ = 0;
}

}  // namespace convoy::vector
