#include "provider/runtime/values.h"

#include <algorithm>
#include <bitset>
#include <charconv>
#include <numeric>

namespace convoy::runtime {
namespace {

constexpr std::string_view kSpaces[] = {" ",      "\t",     "\r",     "\n",     "\u00a0", "\u2002", "\u2003",
                                        "\u2007", "\u2009", "\u200a", "\u200b", "\u202f", "\u3000", "\ufeff"};

// A file of variables for Docker keeps them as part of the value.
constexpr std::pair<std::string_view, std::string_view> kQuotes[] = {
    {"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};

// No space starts or ends with such a byte.
bool is_visible_ascii(char letter) { return letter > ' ' && letter <= '~'; }

std::string_view without_spaces(std::string_view text) {
  if (text.empty() || (is_visible_ascii(text.front()) && is_visible_ascii(text.back()))) return text;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

// Not tolower, which follows the program's locale.
char in_lower_case(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

bool is_among(std::string_view word, std::string_view list) { return std::ranges::count(words_of(list), word) > 0; }

// Takes a number such as 1.25 as 125 and a divisor of 100.
struct Decimal {
  std::uint64_t digits = 0;
  std::uint64_t divisor = 1;
};

std::optional<Decimal> decimal(std::string text) {
  constexpr std::size_t kMostPlaces = 9;
  Decimal number;
  if (const std::size_t point = text.find('.'); point != std::string::npos) {
    const std::size_t places = text.erase(point, 1).size() - point;
    if (places == 0 || places > kMostPlaces) return std::nullopt;
    if (places == 3 && point > 0 && text[0] != '0') throw AmbiguousValue("The point could mark thousands or decimals");
    for (std::size_t place = 0; place < places; ++place) number.divisor *= 10;
  }
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number.digits);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::string with_plain_spaces(std::string_view text) {
  std::string plain(text);
  for (const std::string_view space : std::span(kSpaces).subspan(1)) {
    for (std::size_t at = 0; (at = plain.find(space, at)) != std::string::npos;)
      plain.replace(at, space.size(), 1, ' ');
  }
  return plain;
}

std::string_view trimmed(std::string_view text) {
  text = without_spaces(text);
  for (const auto& [opening, closing] : kQuotes) {
    if (!text.starts_with(opening) || !text.substr(opening.size()).ends_with(closing)) continue;
    return without_spaces(text.substr(opening.size(), text.size() - opening.size() - closing.size()));
  }
  return text;
}

std::size_t edits_between(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 0; i < to.size(); ++i) {
      const std::size_t replaced = diagonal + (in_lower_case(letter) != in_lower_case(to[i]));
      diagonal = row[i + 1];
      row[i + 1] = std::min({replaced, row[i] + 1, row[i + 1] + 1});
    }
  }
  return row.back();
}

bool is_typo_for(std::string_view word, std::string_view name) {
  constexpr std::size_t kMostEdits = 2;
  // Each letter that the name lacks, and each that it has more, takes an edit. That dismisses most words cheaply.
  if (word.size() > name.size() + kMostEdits || name.size() > word.size() + kMostEdits) return false;
  const auto letters_of = [](std::string_view text) {
    std::bitset<32> letters;  // ASCII's two cases have the same low bits.
    for (const char letter : text) letters[letter & 31] = true;
    return letters;
  };
  return (letters_of(word) & ~letters_of(name)).count() <= kMostEdits && edits_between(word, name) <= kMostEdits;
}

std::string folded(std::string_view text) {
  std::string word = with_plain_spaces(trimmed(text));
  for (char& letter : word) letter = letter == '-' ? '_' : in_lower_case(letter);
  return word;
}

std::vector<std::string> words_of(std::string_view list) {
  constexpr std::string_view kSeparators = ",; ";
  std::vector<std::string> words;
  for (std::size_t start = 0; (start = list.find_first_not_of(kSeparators, start)) != std::string_view::npos;) {
    start += words.emplace_back(list.substr(start, list.find_first_of(kSeparators, start) - start)).size();
  }
  return words;
}

bool means_yes(std::string_view word) { return is_among(word, "yes y on true 1"); }
bool means_no(std::string_view word) { return is_among(word, "no n off false 0"); }

std::optional<std::uint64_t> quantity(std::string_view text, Range range, std::span<const Unit> units) {
  const std::string_view figures = text.substr(0, text.find_first_not_of("0123456789.,"));
  if (figures.find(',') != std::string_view::npos) throw AmbiguousValue("A comma could mark thousands or decimals");
  const std::optional<Decimal> number = decimal(std::string(figures));
  if (!number) return std::nullopt;

  const std::string_view name = without_spaces(text.substr(figures.size()));
  const auto unit = std::ranges::find_if(units, [&](const Unit& each) { return is_among(name, each.names); });
  if (name.empty() ? number->divisor > 1 : unit == units.end()) return std::nullopt;

  std::uint64_t product = 0;
  if (__builtin_mul_overflow(number->digits, name.empty() ? range.unit : unit->size, &product)) return std::nullopt;
  const std::uint64_t value = product / number->divisor;
  const bool is_in_range = value >= range.least * range.unit && value <= range.most * range.unit;
  return is_in_range && product % number->divisor == 0 ? std::optional(value) : std::nullopt;
}

}  // namespace convoy::runtime
