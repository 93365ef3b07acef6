// Reads PTX text as tokens, operands and declarations. ptxas has accepted the text already, so this is no validator.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace convoy::emulator {

enum class Space : std::uint8_t { kGeneric, kRegister, kParameter, kLocal, kShared, kGlobal, kConstant };

// The space that a modifier such as ".shared" names, or kGeneric.
Space space_named(std::string_view modifier);

// The size of a type such as ".u32", or 0 if the modifier is no integer or predicate type.
std::uint32_t type_bytes(std::string_view modifier);

// `name`, `number`, `name+number` (bracketed or not), `!name`, or parts: `{a, b}`, `(a, b)` and `a|b`.
struct Operand {
  std::string_view name;
  std::uint64_t number = 0;
  bool negated = false;
  std::vector<Operand> parts;
};

struct Variable {
  Space space = Space::kGeneric;
  std::string_view name;
  std::uint32_t element_bytes = 0;
  std::uint32_t bytes = 0;  // 0 for the array that a launch sizes.
  std::uint32_t alignment = 0;
  std::uint32_t numbered = 0;  // 5 for `%r<5>`, which declares %r0 to %r4.
  std::vector<Operand> initial;
};

// A position in the text, which must outlive it and all that it returns. Bad text throws a Failure naming the line.
class Reader {
 public:
  explicit Reader(std::string_view text) : rest_(text) { take(); }

  // The next token. Empty at the end.
  std::string_view peek() const { return token_; }
  std::string_view take();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  void skip_line();
  // Skips to the end of the block whose opening brace has just been taken.
  void skip_block();

  std::uint64_t number();
  Operand operand();
  // Operands with commas between them, and then `end`.
  std::vector<Operand> operands(std::string_view end);
  // A declaration from its space to the end of its first name.
  Variable variable();
  // A further name in the declaration of `first`.
  Variable declarator(Variable first);

  // The line of the last token taken.
  std::uint32_t line() const { return taken_line_; }
  [[noreturn]] void fail(std::string_view problem, std::string_view subject) const;

 private:
  void skip_blanks();

  std::string_view rest_;
  std::string_view token_;
  std::uint32_t token_line_ = 1;
  std::uint32_t taken_line_ = 1;
};

}  // namespace convoy::emulator
