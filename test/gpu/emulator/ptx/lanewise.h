// Turns a function of one lane's values into a handler for a whole warp, which the compiler vectorises.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "test/gpu/emulator/ptx/program.h"

namespace convoy::emulator {

// As a function's last parameter, the carry flag: 0 or 1.
struct Carry {
  std::uint32_t bit;
};

// As a function's result, a value and the new carry flag.
template <class T>
struct Carried {
  T value;
  std::uint32_t carry;
};

// A 64-bit value as it lies in its planes. Code on this vectorises far better than code on one 64-bit integer.
struct Halves {
  std::uint32_t low, high;
};

struct Arithmetic {
  Step::Handler run;
  std::uint8_t output_planes;
  std::uint8_t inputs;                       // Without the carry.
  std::array<std::uint8_t, 5> input_planes;  // For each input.
  bool reads_carry;
  bool writes_carry;
};

namespace lanewise {

template <class T>
inline constexpr std::uint8_t kPlanes = sizeof(T) == 8 ? 2 : 1;
template <class T>
inline constexpr std::uint8_t kPlanes<Carried<T>> = kPlanes<T> + 1;

template <class T>
inline constexpr bool kIsCarried = false;
template <class T>
inline constexpr bool kIsCarried<Carried<T>> = true;

// A narrow value is read from the low bits of its plane, and is extended when written.
template <class T>
[[gnu::always_inline]] inline T read(std::uint32_t* const* planes, std::size_t lane) {
  if constexpr (std::is_same_v<T, Carry>) {
    return {planes[0][lane]};
  } else if constexpr (std::is_same_v<T, Halves>) {
    return {planes[0][lane], planes[1][lane]};
  } else if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(std::uint64_t{planes[1][lane]} << 32 | planes[0][lane]);
  } else {
    return static_cast<T>(planes[0][lane]);
  }
}

template <class T>
[[gnu::always_inline]] inline void write(std::uint32_t* const* planes, std::size_t lane, T result) {
  if constexpr (kIsCarried<T>) {
    write(planes, lane, result.value);
    planes[kPlanes<T> - 1][lane] = result.carry;
  } else if constexpr (std::is_same_v<T, Halves>) {
    planes[0][lane] = result.low;
    planes[1][lane] = result.high;
  } else if constexpr (std::is_same_v<T, double>) {
    write(planes, lane, std::bit_cast<std::uint64_t>(result));
  } else {
    planes[0][lane] = static_cast<std::uint32_t>(result);  // NOLINT(bugprone-signed-char-misuse): it extends.
    if constexpr (sizeof(T) == 8) planes[1][lane] = static_cast<std::uint32_t>(result >> 32);
  }
}

template <class Function, class Result, class... Inputs>
struct Handler {
  // Where each input starts among a step's operands, and then where they end.
  static constexpr auto kStart = [] {
    std::array<std::size_t, sizeof...(Inputs) + 1> start{kPlanes<Result>, kPlanes<Inputs>...};
    for (std::size_t i = 1; i < start.size(); ++i) start[i] += start[i - 1];
    return start;
  }();

  template <std::size_t... kInput, std::size_t... kOperand>
  [[gnu::always_inline]] static void apply(const Step& step, Plane* file, std::index_sequence<kInput...> /*inputs*/,
                                           std::index_sequence<kOperand...> /*operands*/) {
    std::uint32_t* const planes[] = {file[step.operand[kOperand]].data()...};
#pragma GCC ivdep  // Two planes are the same or apart, so no lane depends on another.
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      write<Result>(planes, lane, Function{}(read<Inputs>(planes + kStart[kInput], lane)...));
    }
  }

  [[gnu::flatten]] static const Step* run(const Step* step, Plane* file) {
    apply(*step, file, std::index_sequence_for<Inputs...>(), std::make_index_sequence<kStart.back()>());
    return step[1].run(step + 1, file);
  }
};

template <class Function, class Result, class... Inputs>
constexpr Arithmetic describe(Result (Function::* /*call*/)(Inputs...) const) {
  constexpr bool kReadsCarry = (std::is_same_v<Inputs, Carry> || ...);
  return {.run = Handler<Function, Result, Inputs...>::run,
          .output_planes = kPlanes<Result> - kIsCarried<Result>,
          .inputs = sizeof...(Inputs) - kReadsCarry,
          .input_planes = {kPlanes<Inputs>...},
          .reads_carry = kReadsCarry,
          .writes_carry = kIsCarried<Result>};
}

}  // namespace lanewise

// What an opcode with all its modifiers, such as "madc.hi.cc.u32", computes. Null if it is not known.
const Arithmetic* find_arithmetic(std::string_view opcode);

}  // namespace convoy::emulator
