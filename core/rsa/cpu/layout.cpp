#include "core/rsa/cpu/layout.h"

#include <algorithm>
#include <cstring>

namespace convoy::rsa {
namespace {

// Gives `visit` the index of each of a number's limbs among the rows' words, and its position in bits.
template <class Visit>
void for_each_limb(const Layout layout, std::size_t number, const Visit& visit) {
  std::size_t position = 0;
  for (std::size_t lane = number * layout.width; position < layout.r_bits(); ++lane) {
    const std::size_t end = std::min(position + layout.rows * layout.limb_bits, layout.r_bits());
    for (std::size_t index = lane; position < end; index += layout.lanes, position += layout.limb_bits) {
      visit(index, position);
    }
  }
}

}  // namespace

void Layout::put(Word* to, std::size_t number, const Word* value) const {
  const Word mask = (Word{1} << limb_bits) - 1;
  for_each_limb(*this, number,
                [&](std::size_t index, std::size_t position) { to[index] = bits_at(value, position) & mask; });
}

void Layout::add_quotient(Word* to, std::size_t number, const Word* value) const {
  const std::size_t bits = limb_bits, first = r_bits();
  const Word mask = (Word{1} << bits) - 1;
  Word sum = 0;
  for_each_limb(*this, number, [&](std::size_t index, std::size_t position) {
    sum = (sum >> bits) + to[index] + (bits_at(value, first + position) & mask);
    to[index] = sum & mask;
  });
}

// Each store has the bytes that are finished, and a first guess at those that the next store will write again.
void Layout::get(Word* value, const Word* from, std::size_t number) const {
  const std::size_t bits = limb_bits;
  std::fill_n(value + plain_words() - 2, 2, 0);
  Word pending = 0;
  for_each_limb(*this, number, [&](std::size_t index, std::size_t position) {
    pending += from[index] << position % 8;
    std::memcpy(reinterpret_cast<std::uint8_t*>(value) + position / 8, &pending, sizeof pending);
    pending >>= (position % 8 + bits) / 8 * 8;
  });
}

void Layout::copy(Word* to, const Word* from, std::size_t number) const {
  for_each_limb(*this, number, [&](std::size_t index, std::size_t /*position*/) { to[index] = from[index]; });
}

}  // namespace convoy::rsa
