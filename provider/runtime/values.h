// Reads a setting's value as people type it: in any letter case, with stray spaces or quotes, and with a unit.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace convoy::runtime {

// A value that could mean two things. The text says why, as a sentence.
class AmbiguousValue : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Unicode's spaces, which come with text that was copied from a page, become plain ones.
std::string with_plain_spaces(std::string_view text);

// Without the spaces and quotes around it.
std::string_view trimmed(std::string_view text);

// Levenshtein's distance, ignoring case, and whether that is small enough for a typo.
std::size_t edits_between(std::string_view from, std::string_view to);
bool is_typo_for(std::string_view word, std::string_view name);

// Trimmed, in lower case, with plain spaces, and with underscores for hyphens. The rest of this file takes such text.
std::string folded(std::string_view text);

// Commas, semicolons or spaces separate them.
std::vector<std::string> words_of(std::string_view list);

bool means_yes(std::string_view word);
bool means_no(std::string_view word);

struct Unit {
  std::string_view names;  // As a list of words.
  std::uint64_t size;
};

struct Range {
  std::uint64_t least;
  std::uint64_t most;
  std::uint64_t unit = 1;  // The size of the unit of these bounds, and of a bare number.
};

// A whole number, or a decimal one with a unit, times the size of its unit. Nothing if it is not in the range, or if
// that product is not whole. Throws AmbiguousValue.
std::optional<std::uint64_t> quantity(std::string_view text, Range range, std::span<const Unit> units = {});

}  // namespace convoy::runtime
