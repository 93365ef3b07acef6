// Decodes statements, scopes, labels, branches and calls.
#include <algorithm>

#include "test/gpu/emulator/ptx/decoder.h"
#include "test/gpu/emulator/ptx/shortcuts.h"

namespace convoy::emulator {

Program decode(const Source& source, const Function& kernel, const Addresses& globals) {
  Linkage linkage{source, globals, {std::string(kernel.name), kernel.max_block, kernel.required_block}};
  Program& program = linkage.program;
  constant_plane(program, 0);
  linkage.dynamic_shared_address = reserve_planes(program, 1);

  const Frame frame = Decoder(linkage, kernel).decode();
  program.entry = frame.entry;
  for (const Symbol& parameter : frame.parameters) program.parameters.push_back({parameter.first, parameter.bytes});

  program.shared_bytes = (program.shared_bytes + 15) / 16 * 16;
  const Word dynamic_start = constant_plane(program, program.shared_bytes);
  for (Step& step : program.steps) {
    std::replace(step.operand.begin(), step.operand.end(), linkage.dynamic_shared_address, dynamic_start);
  }
  link_steps(program);
  return std::move(program);
}

Frame Decoder::decode() {
  open_scope();
  for (const Variable& result : function_.results) frame_.results.push_back(symbols_.declare(result, true));
  for (const Variable& formal : function_.parameters) frame_.parameters.push_back(symbols_.declare(formal, true));
  frame_.return_address = reserve_planes(linkage_.program, 1);
  carry_ = symbols_.new_registers(1);
  label(function_.name);
  while (!label_scopes_.empty()) statement();
  guard_ = {};
  leave();
  propagate_constants();
  exit_early();
  frame_.entry = append_function(linkage_.program, drafts_, symbols_.registers());
  frame_.is_complete = true;
  return frame_;
}

void Decoder::statement() {
  guard_ = {};
  if (reader_.accept("{")) return open_scope();
  if (reader_.accept("}")) return close_scope();
  if (reader_.accept(";")) return;
  if (reader_.peek() == ".loc") return reader_.skip_line();
  if (space_named(reader_.peek()) != Space::kGeneric) {
    Variable variable = reader_.variable();
    for (symbols_.declare(variable); reader_.accept(",");) symbols_.declare(reader_.declarator(variable));
    return reader_.expect(";");
  }
  if (reader_.accept("@")) {
    guard_.negated = reader_.accept("!");
    guard_.name = reader_.take();
  }
  opcode_ = reader_.take();
  if (reader_.accept(":")) return label(opcode_);
  operands_ = reader_.operands(";");
  if (opcode_ != ".pragma") instruction();
}

void Decoder::open_scope() {
  symbols_.open_scope();
  label_scopes_.emplace_back();
}

// Only now are all of the scope's labels known. A jump to any other goes to the scope around it.
void Decoder::close_scope() {
  const LabelScope scope = std::move(label_scopes_.back());
  label_scopes_.pop_back();
  symbols_.close_scope();
  for (const Jump& jump : scope.unresolved) {
    if (const auto found = scope.labels.find(jump.label); found != scope.labels.end()) {
      drafts_[jump.draft].instruction.target = found->second;
    } else if (label_scopes_.empty()) {
      reader_.fail("unknown label", jump.label);
    } else {
      label_scopes_.back().unresolved.push_back(jump);
    }
  }
}

void Decoder::label(std::string_view name) {
  if (reader_.accept(".branchtargets")) {
    branch_tables_[name] = reader_.operands(";");
    return;
  }
  label_ = name;
  label_scopes_.back().labels[name] = static_cast<std::uint32_t>(drafts_.size());
  start_block();
}

void Decoder::start_block() {
  std::vector<Block>& blocks = linkage_.program.blocks;
  block_ = blocks.size();
  blocks.push_back({std::string(label_), 0, reader_.line()});
  drafts_.push_back({.instruction = {.kind = Kind::kBlock, .target = static_cast<std::uint32_t>(block_)}});
}

void Decoder::instruction() {
  ++linkage_.program.blocks[block_].instructions;
  const std::string_view name = opcode_.substr(0, opcode_.find('.'));
  if (name == "ld" || name == "ldu" || name == "st") return memory_access(name != "st");
  if (name == "bra") return branch(operand(0).name);
  if (name == "brx") return indexed_branch();
  if (name == "call") return call();
  if (name == "shfl") return shuffle();
  if (name == "vote") return vote();
  if (name == "membar" || name == "fence" || name == "prefetch") return;  // Memory is never stale here.
  // nvcc 13.0 makes one of `u16 * 5ULL + u16 * 7ULL + u32`, and so loses the sum's bit 32, which few tests would see.
  if (name == "dp2a" || name == "dp4a") reader_.fail("nvcc may have narrowed a 64-bit sum to", opcode_);
  if (name == "ret") {
    leave();
    start_block();
  } else if (name == "exit" || name == "trap") {
    emit({.kind = name == "exit" ? Kind::kExit : Kind::kTrap});
    start_block();
  } else if (name == "activemask") {
    emit({.kind = Kind::kActiveMask}, symbols_.destination(operand(0), 1));
  } else if (opcode_ == "bar.warp.sync") {
    emit({.kind = Kind::kWarpBarrier}, {}, {input(0)});
  } else if ((name == "bar" || name == "barrier") && has(".sync") && operands_.size() == 1) {
    emit({.kind = Kind::kBarrier, .target = static_cast<std::uint32_t>(operand(0).number)});
  } else {
    arithmetic();
  }
}

void Decoder::branch(std::string_view label) {
  label_scopes_.back().unresolved.push_back({drafts_.size(), label});
  emit({.kind = Kind::kBranch});
  start_block();
}

// As a chain of comparisons, with a trap for an index beyond the table.
void Decoder::indexed_branch() {
  const auto table = branch_tables_.find(operand(1).name);
  if (table == branch_tables_.end() || !guard_.name.empty()) unknown();
  for (std::size_t i = 0; i < table->second.size(); ++i) {
    const Word matches = symbols_.new_registers(1);
    compute("setp.eq.u32", {matches}, {input(0), symbols_.constant(i)});
    const std::size_t jump = drafts_.size();
    branch(table->second[i].name);
    drafts_[jump].guard = matches;
    drafts_[jump].instruction.is_guarded = true;
  }
  emit({.kind = Kind::kTrap});
}

// `call (results), name, (arguments)`, where either list may be missing.
void Decoder::call() {
  const std::size_t name_index = operand(0).name.empty() ? 1 : 0;
  const std::string_view name = operand(name_index).name;
  const auto function = linkage_.source.functions.find(name);
  if (function == linkage_.source.functions.end()) reader_.fail("the module does not define", name);
  const auto [entry, is_new] = linkage_.frames.try_emplace(name);
  Frame& callee = entry->second;
  if (is_new) callee = Decoder(linkage_, function->second).decode();
  if (!callee.is_complete) reader_.fail("unsupported recursion in", name);

  const auto copy = [&](const std::vector<Symbol>& formals, std::size_t list, bool is_result) {
    if (formals.empty()) return;
    if (operand(list).parts.size() != formals.size()) reader_.fail("wrong number of arguments for", name);
    for (std::size_t i = 0; i < formals.size(); ++i) {
      const Word actual = symbols_.find(operand(list).parts[i].name).first;
      const auto [to, from] = is_result ? std::pair(actual, formals[i].first) : std::pair(formals[i].first, actual);
      for (std::uint32_t word = 0; word < formals[i].words(); ++word) compute("mov.b32", {to + word}, {from + word});
    }
  };
  copy(callee.parameters, name_index + 1, false);
  // The function's place is not known yet, so the return address is the number of the block that follows.
  compute("mov.b32", {callee.return_address}, {symbols_.constant(linkage_.program.blocks.size())});
  emit({.kind = Kind::kBranch, .target = callee.entry}).leaves_function = true;
  start_block();
  copy(callee.results, 0, true);
}

void Decoder::leave() {
  if (function_.is_kernel) {
    emit({.kind = Kind::kExit});
  } else {
    emit({.kind = Kind::kReturn}, {}, {frame_.return_address});
  }
}

// Lanes that branch to the kernel's end leave at once, and so let the others run without a mask.
void Decoder::exit_early() {
  for (Draft& draft : drafts_) {
    if (draft.instruction.kind != Kind::kBranch || draft.leaves_function) continue;
    std::size_t target = draft.instruction.target;
    while (drafts_[target].instruction.kind == Kind::kBlock) ++target;
    const Instruction& next = drafts_[target].instruction;
    if (next.kind == Kind::kExit && !next.is_guarded) draft.instruction.kind = Kind::kExit;
  }
}

}  // namespace convoy::emulator
