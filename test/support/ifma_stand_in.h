// The definitions of the instructions in core/base/ifma_lanes.h, which run on any processor and under Valgrind. A file
// that includes this needs -Wno-psabi.
#pragma once

#include <cstdint>
#include <cstring>

namespace convoy::test {

struct IfmaStandIn {
  static inline thread_local std::uint64_t multiplications = 0;  // Calls of add_low and add_high.

  template <class V>
  static V add_low(V sum, V a, V b) {
    return add_half_product(sum, a, b, 0);
  }
  template <class V>
  static V add_high(V sum, V a, V b) {
    return add_half_product(sum, a, b, 52);
  }

  template <class V>
  [[gnu::noinline]] static V permute(V a, V from) {
    V permuted{};
    for (int lane = 0; lane < 8; ++lane) permuted[lane] = a[from[lane] & 7];
    return permuted;
  }

  template <class V>
  [[gnu::noinline]] static V look_up(const void* words, V from) {
    using Signed [[gnu::vector_size(64)]] = std::int64_t;
    Signed found{};
    for (int i = 0; i < 16; ++i) {
      found |= static_cast<const std::int64_t*>(words)[i] & opaque((((Signed(from) ^ i) & 15) - 1) >> 63);
    }
    return V(found);
  }

  template <class V>
  [[gnu::noinline]] static V subtract_where_negative(V sum, V sign, V term) {
    using Signed [[gnu::vector_size(64)]] = std::int64_t;
    return sum - (term & V(Signed(sign) >> 63));
  }

  template <class V>
  static V join_halves(const void* low, const void* high) {
    V joined;
    std::memcpy(&joined, low, 32);
    std::memcpy(reinterpret_cast<char*>(&joined) + 32, high, 32);
    return joined;
  }

  template <class V>
  static V opaque(V a) {
    asm("" : "+m"(a));
    return a;
  }

  template <class V>
  [[gnu::noinline]] static unsigned carries_between(V without, V with, V flag) {
    unsigned lanes = 0;
    for (int lane = 0; lane < 7; ++lane) {
      const unsigned makes = (without[lane] & flag[lane]) != 0, passes = (with[lane] & flag[lane]) != 0;
      lanes |= (makes | (passes & lanes >> lane)) << (lane + 1);
    }
    return lanes;
  }

  template <class V>
  [[gnu::noinline]] static V blend(unsigned lanes, V a, V b) {
    return b ^ ((a ^ b) & opaque(V{} - ((V{} + lanes) >> V{0, 1, 2, 3, 4, 5, 6, 7} & 1)));
  }

 private:
  template <class V>
  [[gnu::noinline]] static V add_half_product(V sum, V a, V b, int shift) {
    using Words [[gnu::vector_size(64)]] = std::uint64_t;
    constexpr std::uint64_t kMask = (std::uint64_t{1} << 52) - 1;
    const Words x = Words(a) & kMask, y = Words(b) & kMask;
    Words half{};
    for (int lane = 0; lane < 8; ++lane) {
      half[lane] = static_cast<std::uint64_t>(static_cast<unsigned __int128>(x[lane]) * y[lane] >> shift) & kMask;
    }
    ++multiplications;
    return V(Words(sum) + half);
  }
};

}  // namespace convoy::test
