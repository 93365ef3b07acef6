#include "test/gpu/p256/probe.h"

#include <algorithm>
#include <functional>
#include <map>

namespace convoy::gpu {
std::span<const Module> p256_probe_modules();
}

namespace convoy::test {
namespace {

using p256::P256Number;
using Operands = std::array<Number, 4>;

constexpr std::size_t kCases = 2048;
constexpr std::size_t kCasesPerLaunch = 256;

struct Operation {
  std::vector<Number> limits;  // Of each operand.
  std::function<Number(const Operands&)> reference;
};

const std::map<std::string, Operation>& operations() {
  static const Number p = curve_prime();
  static const Number n = curve_order();
  static const Number any = Number::power_of_two(256);
  static const Number r = (0 - any) % p;  // The field's Montgomery factor.
  static const Number over_r = r.inverse(p);
  static const Number over_any = any.inverse(n);
  static const std::map<std::string, Operation> table = {
      {"field_add", {{p, p}, [](const Operands& in) { return (in[0] + in[1]) % p; }}},
      {"field_sub", {{p, p}, [](const Operands& in) { return (in[0] - in[1]) % p; }}},
      {"field_negate", {{p}, [](const Operands& in) { return p - in[0]; }}},
      {"field_halve", {{p}, [](const Operands& in) { return in[0] * ((p + 1) / 2) % p; }}},
      {"field_mul", {{any, p}, [](const Operands& in) { return in[0] * in[1] * over_r % p; }}},
      {"field_square", {{p}, [](const Operands& in) { return in[0] * in[0] * over_r % p; }}},
      {"field_difference",
       {{p, p, p, p}, [](const Operands& in) { return (in[0] * in[1] - in[2] * in[3]) * over_r % p; }}},
      {"field_invert", {{p}, [](const Operands& in) { return in[0] == 0 ? 0 : in[0].inverse(p) * r * r % p; }}},
      {"field_root", {{p}, [](const Operands& in) { return (in[0] * over_r).power((p + 1) / 4, p) * r % p; }}},
      {"scalar_mul", {{any, n}, [](const Operands& in) { return in[0] * in[1] * over_any % n; }}},
      {"scalar_invert", {{n}, [](const Operands& in) { return in[0] == 0 ? 0 : in[0].inverse(n) * any % n; }}},
      {"scalar_in_range", {{any}, [](const Operands& in) { return Number(in[0] > 0 && in[0] < n); }}},
      {"scalar_signs", {{n}, [](const Operands& in) { return ((in[0].is_odd() ? in[0] : n - in[0]) + any - 1) / 2; }}},
  };
  return table;
}

// Limbs at the ends of their range make the carries that random ones would make once in 2^32 tries. So does the last
// palette, in which 0xFFFFFFFB * 0xCCCCCCCD is a large product whose low half is all ones.
Number extreme_number(Random& random) {
  const auto any = static_cast<std::uint32_t>(random());
  const std::array<std::vector<std::uint32_t>, 5> palettes = {{{0, 1, 2, 0x7FFFFFFF, 0x80000000, ~1U, ~0U},
                                                               {0, 1, ~0U, any},
                                                               {0, 0, 0, 0, any},
                                                               {~0U, ~0U, ~0U, ~0U, any},
                                                               {0xFFFFFFFB, 0xCCCCCCCD}}};
  const auto& palette = palettes.at(random() % palettes.size());
  std::array<std::uint32_t, 8> limbs;
  for (std::uint32_t& limb : limbs) limb = __builtin_bswap32(palette[random() % palette.size()]);
  return Number(bytes_of(std::span<std::uint32_t>(limbs)));
}

Number operand_below(Random& random, const Number& limit) {
  const Number step = Number::power_of_two(static_cast<int>(random() % 256)) * static_cast<int>(random() % 3) - 1;
  switch (random() % 12) {
    case 0:
      return static_cast<int>(random() % 3);
    case 1:
      return limit - 1 - static_cast<int>(random() % 3);
    case 2:
      return (curve_order() + step) % limit;
    case 3:
      return (curve_order() - step) % limit;
    case 4:
      return Number::random_below(random, limit);
    default:
      return extreme_number(random) % limit;
  }
}

// A square root modulo 2^256, by Newton's method, of a number that is 1 modulo 8.
Number low_square_root(const Number& square) {
  const Number top = Number::power_of_two(256);
  Number root = 1;
  for (int step = 0; step < 9; ++step) root = (root + square * root.inverse(top * 2)) / 2 % top;
  return root;
}

// Changes an operand of a product so that the quotient in its Montgomery reduction is made of extreme limbs.
void steer_quotient(Random& random, Operands& in, const std::vector<Number>& limits) {
  const Number top = Number::power_of_two(256);
  const Number low_half = extreme_number(random) * limits.back() % top;
  if (limits.size() == 1) {
    in[0] = low_square_root(low_half - low_half % 8 + 1) % limits[0];
  } else if (in[0].is_odd()) {
    in[1] = (low_half + in[2] * in[3]) * in[0].inverse(top) % top % limits[1];
  }
}

// Changes an operand of a product in the field so that the result is made of extreme limbs, where that is possible.
void steer_result(Random& random, Operands& in, const std::vector<Number>& limits) {
  const Number& p = curve_prime();
  const Number product = (0 - extreme_number(random) * Number::power_of_two(256) + in[2] * in[3]) % p;
  if (limits.size() == 1) {
    in[0] = product.power((p + 1) / 4, p);
  } else if (in[0] % p != 0) {
    in[1] = product * in[0].inverse(p) % p % limits[1];
  }
}

P256Number reversed(P256Number bytes) {
  std::ranges::reverse(bytes);
  return bytes;
}

}  // namespace

std::vector<std::string> probe_names() {
  std::vector<std::string> names;
  for (const auto& [name, operation] : operations()) names.push_back(name);
  return names;
}

Probe::Probe(gpu::Runner& runner, const std::string& name)
    : kernel_(runner.kernel(gpu::p256_probe_modules().front(), "probe_" + name)), channel_(runner) {
  const auto& [limits, reference] = operations().at(name);
  Random random(1);
  while (expected_.size() < kCases) {
    Operands in;
    for (std::size_t i = 0; i < limits.size(); ++i) in.at(i) = operand_below(random, limits[i]);
    const bool reduces = name.ends_with("_mul") || name == "field_square" || name == "field_difference";
    if (reduces && random() % 3 == 0) (random() % 2 ? steer_quotient : steer_result)(random, in, limits);
    for (const Number& operand : in) operands_.push_back(reversed(operand.bytes()));
    expected_.push_back(reversed(reference(in).bytes()));
  }
}

std::optional<std::string> Probe::first_error() {
  for (std::size_t first = 0; first < kCases; first += kCasesPerLaunch) {
    std::copy_n(&operands_[4 * first], 4 * kCasesPerLaunch,
                channel_.input().reserve<P256Number>(4 * kCasesPerLaunch).data());
    const auto results = channel_.output().reserve<P256Number>(kCasesPerLaunch);
    channel_.input().upload();
    channel_.queue().launch(kernel_, {kCasesPerLaunch, 32}, {channel_.input().buffer(), channel_.output().buffer()},
                            kCasesPerLaunch);
    channel_.output().download();
    channel_.queue().finish();
    for (std::size_t i = first; i < first + kCasesPerLaunch; ++i) {
      if (results[i - first] == expected_[i]) continue;
      std::string error =
          to_hex(reversed(results[i - first])) + " instead of " + to_hex(reversed(expected_[i])) + " for";
      for (std::size_t j = 0; j < 4; ++j) error += " " + to_hex(reversed(operands_[4 * i + j]));
      return error;
    }
  }
  return std::nullopt;
}

}  // namespace convoy::test
