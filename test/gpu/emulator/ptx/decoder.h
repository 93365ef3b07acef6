// Decodes one function's body. decode_flow.cpp has its structure and control flow, and decode_data.cpp the rest.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "test/gpu/emulator/ptx/symbols.h"

namespace convoy::emulator {

class Decoder {
 public:
  Decoder(Linkage& linkage, const Function& function)
      : linkage_(linkage), function_(function), reader_(function.body), symbols_(linkage, reader_) {}

  // Appends the function to the program, after those that it calls.
  Frame decode();

 private:
  struct Jump {
    std::size_t draft;
    std::string_view label;
  };

  struct LabelScope {
    std::map<std::string_view, std::uint32_t> labels;
    std::vector<Jump> unresolved;
  };

  void statement();
  void open_scope();
  void close_scope();
  void label(std::string_view name);
  void start_block();
  void instruction();
  void branch(std::string_view label);
  void indexed_branch();
  void call();
  void leave();
  void exit_early();

  void propagate_constants();
  void arithmetic();
  void move_halves();
  void memory_access(bool is_load);
  void parameter_access(bool is_load, const Instruction& access, const Symbol& parameter, const Words& elements);
  void shuffle();
  void vote();

  bool has(std::string_view modifier) const;
  const Operand& operand(std::size_t index) const;
  Word input(std::size_t index) { return symbols_.source(operand(index), 1)[0]; }
  Draft& emit(Instruction instruction, Words outputs = {}, const Words& inputs = {});
  void compute(std::string_view opcode, Words outputs, const Words& inputs);
  void extend(const Words& destination, bool is_signed);
  [[noreturn]] void unknown() const { reader_.fail("unknown instruction", opcode_); }

  Linkage& linkage_;
  const Function& function_;
  Reader reader_;
  Symbols symbols_;
  Frame frame_;
  std::vector<Draft> drafts_;
  std::vector<LabelScope> label_scopes_;
  std::map<std::string_view, std::vector<Operand>> branch_tables_;
  std::string_view label_;
  std::size_t block_ = 0;
  Word carry_ = 0;
  bool carry_is_borrow_ = false;

  // The instruction in hand.
  std::string_view opcode_;
  std::vector<Operand> operands_;
  Operand guard_;
};

}  // namespace convoy::emulator
