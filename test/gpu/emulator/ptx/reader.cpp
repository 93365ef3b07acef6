// The lexer, and the grammar of operands and declarations.
#include "test/gpu/emulator/ptx/reader.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "test/gpu/emulator/failure.h"

namespace convoy::emulator {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$' || c == '%' ||
         c == '.';
}

// An opcode keeps its modifiers, as in `ld.global.L1::evict_last.u32`, but `.reg.u32` is two directives.
std::size_t token_length(std::string_view text) {
  if (text.empty()) return 0;
  if (text[0] == '"') return std::min(text.find('"', 1), text.size() - 1) + 1;
  if (!is_word_character(text[0])) return 1;
  std::size_t length = 1;
  while (length < text.size() && !(text[0] == '.' && text[length] == '.')) {
    if (is_word_character(text[length])) {
      ++length;
    } else if (text.substr(length).starts_with("::")) {
      length += 2;
    } else {
      break;
    }
  }
  return length;
}

}  // namespace

Space space_named(std::string_view modifier) {
  if (modifier == ".reg") return Space::kRegister;
  if (modifier == ".param") return Space::kParameter;
  if (modifier == ".local") return Space::kLocal;
  if (modifier == ".shared") return Space::kShared;
  if (modifier == ".global") return Space::kGlobal;
  if (modifier == ".const") return Space::kConstant;
  return Space::kGeneric;
}

std::uint32_t type_bytes(std::string_view modifier) {
  if (modifier == ".pred") return 1;
  if (modifier == ".f64") return 8;
  if (!modifier.starts_with(".b") && !modifier.starts_with(".u") && !modifier.starts_with(".s")) return 0;
  const std::string_view bits = modifier.substr(2);
  return bits == "32" ? 4 : bits == "64" ? 8 : bits == "16" ? 2 : bits == "8" ? 1 : 0;
}

void Reader::skip_blanks() {
  while (!rest_.empty()) {
    std::size_t length = 1;
    if (rest_.starts_with("//")) {
      length = std::min(rest_.find('\n'), rest_.size());
    } else if (rest_.starts_with("/*")) {
      length = std::min(rest_.find("*/"), rest_.size() - 2) + 2;
    } else if (rest_[0] > ' ') {
      return;
    }
    for (const char c : rest_.substr(0, length)) token_line_ += c == '\n';
    rest_.remove_prefix(length);
  }
}

std::string_view Reader::take() {
  taken_line_ = token_line_;
  skip_blanks();
  const std::string_view next = rest_.substr(0, token_length(rest_));
  rest_.remove_prefix(next.size());
  return std::exchange(token_, next);
}

bool Reader::accept(std::string_view token) {
  if (token_ != token) return false;
  take();
  return true;
}

void Reader::expect(std::string_view token) {
  if (!accept(token)) fail("expected " + std::string(token) + " before", token_);
}

void Reader::skip_line() {
  const std::uint32_t line = token_line_;
  while (token_line_ == line && !token_.empty()) take();
}

void Reader::skip_block() {
  for (int depth = 1; depth > 0;) {
    const std::string_view token = take();
    if (token.empty()) fail("the text ends before", "}");
    depth += (token == "{") - (token == "}");
  }
}

std::uint64_t Reader::number() {
  if (accept("-")) return -number();
  const std::string_view token = take();
  std::string_view digits = token.substr(0, token.size() - token.ends_with('U'));
  int base = digits.starts_with('0') ? 8 : 10;
  // 0d gives the bits of a double.
  if (digits.starts_with("0x") || digits.starts_with("0X") || digits.starts_with("0b") || digits.starts_with("0d")) {
    base = digits[1] == 'b' ? 2 : 16;
    digits.remove_prefix(2);
  }
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc() || end != digits.end()) fail("expected an integer, not", token);
  return value;
}

Operand Reader::operand() {
  if (accept("{")) return {.parts = operands("}")};
  if (accept("(")) return {.parts = operands(")")};
  if (accept("[")) {
    Operand address = operand();
    expect("]");
    return address;
  }
  if (token_.empty() || token_ == "-" || is_digit(token_[0])) return {.number = number()};
  Operand named{.negated = accept("!")};
  named.name = take();
  if (named.name == "generic" && accept("(")) {  // A global's generic address is its global address.
    named.name = take();
    expect(")");
  }
  if (accept("+") || token_ == "-") named.number = number();
  if (accept("|")) return {.parts = {named, operand()}};
  return named;
}

std::vector<Operand> Reader::operands(std::string_view end) {
  std::vector<Operand> list;
  if (accept(end)) return list;
  list.reserve(4);
  do {
    list.push_back(operand());
  } while (accept(","));
  expect(end);
  return list;
}

Variable Reader::variable() {
  Variable declared{.space = space_named(take())};
  bool is_pointer = false;  // What follows .ptr describes the target, not the variable.
  while (token_.starts_with('.')) {
    const std::string_view modifier = take();
    if (modifier == ".align") {
      const auto alignment = static_cast<std::uint32_t>(number());
      if (!is_pointer) declared.alignment = alignment;
    } else if (type_bytes(modifier) != 0) {
      declared.element_bytes = type_bytes(modifier);
    } else if (modifier == ".ptr") {
      is_pointer = true;
    } else if (!is_pointer) {
      fail("unknown type", modifier);
    }
  }
  declared.alignment = std::max(declared.alignment, declared.element_bytes);
  return declarator(declared);
}

Variable Reader::declarator(Variable first) {
  Variable declared = std::move(first);
  declared.name = take();
  declared.bytes = declared.element_bytes;
  declared.numbered = 0;
  if (accept("<")) {
    declared.numbered = static_cast<std::uint32_t>(number());
    expect(">");
  } else if (accept("[")) {
    declared.bytes *= token_ == "]" ? 0 : static_cast<std::uint32_t>(number());
    expect("]");
  }
  if (accept("=")) declared.initial = accept("{") ? operands("}") : std::vector{operand()};
  return declared;
}

void Reader::fail(std::string_view problem, std::string_view subject) const {
  throw Failure{CUDA_ERROR_INVALID_PTX,
                "PTX line " + std::to_string(line()) + ": " + std::string(problem) + " '" + std::string(subject) + "'"};
}

}  // namespace convoy::emulator
