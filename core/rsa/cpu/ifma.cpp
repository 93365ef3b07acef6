#include "core/rsa/cpu/ifma.h"

#ifdef CONVOY_HAS_CRYPTO_MB

#include <crypto_mb/cpu_features.h>
#include <crypto_mb/rsa.h>

#include <bit>
#include <stdexcept>

#include "core/base/lasting.h"
#include "core/rsa/cpu/own_stack.h"
#include "core/rsa/cpu/traces.h"
#include "core/rsa/workload.h"

namespace convoy::rsa {
namespace {

using number::MutableWords;
using number::Word;

constexpr std::size_t kIfmaLanes = 8;
static_assert(kIfmaLanes == 2 * kLanes);

// crypto_mb's moduli are 1,024, 2,048, 3,072 or 4,096 bits long.
constexpr std::size_t kBitsStep = 1024;

// crypto_mb takes up to 71 KB. The rest is for a signal's handler.
constexpr std::size_t kStackBytes = 120 << 10;

// Sets `out` to an odd multiple of the prime with one of its top two bits set, since crypto_mb divides by zero if a
// modulus leaves its top digit empty. A power modulo the multiple is also one modulo the prime. `scratch` is four times
// as long. Timing shows the prime's length in bits.
void widen(MutableWords out, Limbs prime, MutableWords scratch) {
  number::copy(out, prime);
  std::size_t top = out.size() - 1;
  while (out[top] == 0) --top;
  const std::size_t room = 64 * (out.size() - 1 - top) + std::countl_zero(out[top]);
  if (room < 2) return;
  const MutableWords factor = scratch.first(out.size()), product = scratch.last(2 * out.size());
  number::copy(factor, number::Number<1>{1});
  factor[(room - 1) / 64] |= Word{1} << (room - 1) % 64;
  number::multiply(product, out, factor);
  number::copy(out, product);
}

class CryptoMb final : public Exponentiator {
 public:
  explicit CryptoMb(std::size_t class_bits)
      : bits_(static_cast<int>((class_bits / 2 + kBitsStep - 1) / kBitsStep * kBitsStep)),
        method_(mbx_RSA_private_Method(bits_)),
        buffer_(mbx_RSA_Method_BufSize(method_)),
        numbers_((kIfmaLanes + 1) * kParts * bits_ / 64),
        stack_(kStackBytes) {}

  void raise(std::span<const Power> powers) override {
    // Spare lanes repeat others: a null one would count as an error, and hide real ones.
    for (std::size_t lane = 0; lane < kIfmaLanes; ++lane) set(lane, powers[lane % powers.size()]);
    mbx_status status = MBX_STATUS_OK;
    stack_.run([&] {
      status = mbx_rsa_private_mb8(for_lanes<const int8u>(kBase).data(), for_lanes<int8u>(kResult).data(),
                                   for_lanes<const int64u>(kExponent).data(), for_lanes<const int64u>(kModulus).data(),
                                   bits_, method_, buffer_.data());
    });
    if (status != MBX_STATUS_OK) throw std::runtime_error("crypto_mb returned status " + std::to_string(status));
    for (std::size_t lane = 0; lane < powers.size(); ++lane) {
      number::from_big_endian(powers[lane].value, bytes_of(part(lane, kResult)));
    }
  }

 private:
  // Each lane has these numbers, of which the first two are big-endian. One more lane's worth is scratch space.
  enum Part { kBase, kResult, kExponent, kModulus, kParts };

  MutableWords part(std::size_t lane, Part which) {
    return std::span(numbers_).subspan((lane * kParts + which) * bits_ / 64, bits_ / 64);
  }

  template <class Digit>
  std::array<Digit*, kIfmaLanes> for_lanes(Part which) {
    std::array<Digit*, kIfmaLanes> pointers;
    for (std::size_t lane = 0; lane < kIfmaLanes; ++lane) {
      pointers[lane] = reinterpret_cast<Digit*>(part(lane, which).data());
    }
    return pointers;
  }

  void set(std::size_t lane, const Power& power) {
    const MutableWords base = part(lane, kBase);
    number::to_big_endian({reinterpret_cast<std::uint8_t*>(base.data()), base.size_bytes()}, power.value);
    number::copy(part(lane, kExponent), power.exponent);
    widen(part(lane, kModulus), power.prime, std::span(numbers_).last(kParts * base.size()));
  }

  const int bits_;
  const mbx_RSA_Method* const method_;
  SecretVector<std::uint8_t> buffer_;
  SecretVector<Word> numbers_;
  OwnStack stack_;
};

}  // namespace

// Shorter primes would be padded to 1,024 bits, and cost eight times what they should.
std::vector<engine::VectorCode::Speed> IfmaCode::speeds(const engine::Workload& workload) const {
  const RsaWorkload* rsa = RsaWorkload::from(workload);
  if (!rsa || rsa->kind() != RsaKind::kPrivate || rsa->class_bits() < 2 * kBitsStep) return {};
  return {{kIfmaLanes / 2, 2.3}, {kIfmaLanes, 2.5}};
}

void IfmaCode::run(const engine::Workload& workload, std::span<engine::Item> items) const {
  const std::size_t class_bits = RsaWorkload::from(workload)->class_bits();
  const TraceWiper wiper;
  CryptoMb crypto_mb(class_bits);
  run_private(class_bits, items, &crypto_mb);
}

// `run` would put a wrong result right, and so hide a library that does not work at all. Each path is tested alone.
void IfmaCode::self_test(const engine::Workload& workload) const {
  const std::size_t class_bits = RsaWorkload::from(workload)->class_bits();
  engine::check_known_answers(
      workload,
      [&](std::span<engine::Item> items) {
        CryptoMb crypto_mb(class_bits);
        if (std::make_unique<PrivateOperation>(multiplier(), class_bits)->run(items, &crypto_mb) != 0) {
          throw std::runtime_error("crypto_mb got a known answer wrong");
        }
      },
      kLanes);
  Code(multiplier()).self_test(workload);
}

// Asking crypto_mb costs several CPUID instructions, which a virtual machine traps, so it comes last. Processors with
// only the 256-bit AVX-IFMA run some of the library, but not all that is needed here.
const engine::VectorCode* ifma_code() {
  static Lasting<IfmaCode> code;
  const Multiplier* multiplier = avx2_multiplier();
  if (!multiplier || !__builtin_cpu_supports("avx512ifma") || mbx_get_algo_info(MBX_ALGO_EXP) != MBX_WIDTH_MB8) {
    return nullptr;
  }
  return &code.get([&] { return IfmaCode(*multiplier); });
}

}  // namespace convoy::rsa

#else

const convoy::engine::VectorCode* convoy::rsa::ifma_code() { return nullptr; }

#endif
