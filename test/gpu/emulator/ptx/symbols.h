// What the names in a function's operands mean: its registers and variables, scope by scope, and those of the module.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "test/gpu/emulator/ptx/builder.h"

namespace convoy::emulator {

struct Symbol {
  Space space = Space::kGeneric;
  std::uint32_t bytes = 0;
  Word first = 0;  // Of a register, parameter or local variable.
  std::uint64_t address = 0;
  std::uint32_t numbered = 0;

  std::uint32_t words() const { return (bytes + 3) / 4; }
};

// A function's place in the program. PTX without recursion needs only one frame for each.
struct Frame {
  std::uint32_t entry = 0;
  Word return_address = 0;
  std::vector<Symbol> results, parameters;
  bool is_complete = false;
};

// What all the functions of a program share.
struct Linkage {
  const Source& source;
  const Addresses& globals;
  Program program;
  std::map<std::string_view, Frame> frames;
  std::map<std::string_view, Symbol> module_symbols;
  Word dynamic_shared_address = 0;  // A plane that is filled once all static shared memory is known.
};

class Symbols {
 public:
  // Problems are reported at the reader's line.
  Symbols(Linkage& linkage, const Reader& reader) : linkage_(linkage), reader_(reader) {}

  void open_scope() { scopes_.emplace_back(); }
  void close_scope() { scopes_.pop_back(); }

  // A formal parameter or result has an address. Any other .param variable is only a few registers.
  Symbol declare(const Variable& variable, bool is_formal = false);
  Symbol find(std::string_view name);

  Word new_registers(std::uint32_t count);
  std::uint32_t registers() const { return registers_; }
  Word constant(std::uint64_t value) { return constant_plane(linkage_.program, static_cast<std::uint32_t>(value)); }

  // The low `count` words of a register, number or variable's address, or the parts of a list.
  Words source(const Operand& operand, std::uint32_t count);
  // All the words of a register, or `count` words for a list or the sink `_`.
  Words destination(const Operand& operand, std::uint32_t count);

 private:
  Symbol place(const Variable& variable, bool is_formal);
  Symbol find_outside_function(std::string_view name);

  Linkage& linkage_;
  const Reader& reader_;
  std::vector<std::map<std::string_view, Symbol>> scopes_;
  std::uint32_t registers_ = 0;
};

}  // namespace convoy::emulator
