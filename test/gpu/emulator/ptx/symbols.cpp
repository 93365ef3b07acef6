// Places variables, and resolves operands to words.
#include "test/gpu/emulator/ptx/symbols.h"

#include <algorithm>
#include <charconv>

namespace convoy::emulator {
namespace {

using Position = const ThreadPosition&;

constexpr std::pair<std::string_view, SpecialRegister> kSpecialRegisters[] = {
    {"%tid.x", [](Position p) { return p.thread[0]; }},
    {"%tid.y", [](Position p) { return p.thread[1]; }},
    {"%tid.z", [](Position p) { return p.thread[2]; }},
    {"%ntid.x", [](Position p) { return p.block_size[0]; }},
    {"%ntid.y", [](Position p) { return p.block_size[1]; }},
    {"%ntid.z", [](Position p) { return p.block_size[2]; }},
    {"%ctaid.x", [](Position p) { return p.block[0]; }},
    {"%ctaid.y", [](Position p) { return p.block[1]; }},
    {"%ctaid.z", [](Position p) { return p.block[2]; }},
    {"%nctaid.x", [](Position p) { return p.grid_size[0]; }},
    {"%nctaid.y", [](Position p) { return p.grid_size[1]; }},
    {"%nctaid.z", [](Position p) { return p.grid_size[2]; }},
    {"%laneid", [](Position p) { return p.lane; }},
    {"%lanemask_eq", [](Position p) { return 1U << p.lane; }},
    {"%lanemask_lt", [](Position p) { return (1U << p.lane) - 1; }},
    {"%lanemask_le", [](Position p) { return (2U << p.lane) - 1; }},
    {"%lanemask_gt", [](Position p) { return -(2U << p.lane); }},
    {"%lanemask_ge", [](Position p) { return -(1U << p.lane); }},
    {"WARP_SZ", [](Position) { return kLanes; }},
};

}  // namespace

Word Symbols::new_registers(std::uint32_t count) {
  registers_ += count;
  return kFirstRegister + registers_ - count;
}

Symbol Symbols::place(const Variable& variable, bool is_formal) {
  Program& program = linkage_.program;
  Symbol symbol{.space = variable.space, .bytes = variable.bytes, .numbered = variable.numbered};
  if (variable.space == Space::kShared) {
    symbol.address = (program.shared_bytes + variable.alignment - 1) / variable.alignment * variable.alignment;
    program.shared_bytes = static_cast<std::uint32_t>(symbol.address) + variable.bytes;
  } else if (variable.space == Space::kGlobal || variable.space == Space::kConstant) {
    if (!linkage_.globals.contains(variable.name)) reader_.fail("a global inside a function:", variable.name);
    symbol.address = linkage_.globals.at(variable.name);
  } else if (variable.space == Space::kLocal || is_formal) {
    // The spare plane after it catches overruns.
    symbol.first = reserve_planes(program, symbol.words() + 1, (variable.alignment + 3) / 4);
    symbol.address = 4 * symbol.first;
    std::fill_n(program.is_addressable.begin() + symbol.first, symbol.words(), true);
    if (!is_formal) program.local_variables.push_back({symbol.first, symbol.bytes});
  } else {
    symbol.first = new_registers(symbol.words() * std::max(variable.numbered, 1U));
  }
  return symbol;
}

Symbol Symbols::declare(const Variable& variable, bool is_formal) {
  return scopes_.back()[variable.name] = place(variable, is_formal);
}

Symbol Symbols::find(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  std::uint32_t number = ~0U;
  std::from_chars(name.begin() + stem.size(), name.end(), number);
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto found = scope->find(stem); found != scope->end() && number < found->second.numbered) {
      Symbol symbol = found->second;
      symbol.first += number * symbol.words();
      return symbol;
    }
    if (const auto found = scope->find(name); found != scope->end()) return found->second;
  }
  const auto found = linkage_.module_symbols.find(name);
  return found != linkage_.module_symbols.end() ? found->second
                                                : linkage_.module_symbols[name] = find_outside_function(name);
}

Symbol Symbols::find_outside_function(std::string_view name) {
  for (const Variable& variable : linkage_.source.variables) {
    if (variable.name == name) return place(variable, false);
  }
  for (const auto& [special_name, value] : kSpecialRegisters) {
    if (special_name != name) continue;
    const Word plane = reserve_planes(linkage_.program, 1);
    linkage_.program.special_registers[plane] = value;
    return {.space = Space::kRegister, .bytes = 4, .first = plane};
  }
  reader_.fail("unknown name", name);
}

Words Symbols::source(const Operand& operand, std::uint32_t count) {
  Words words;
  if (!operand.parts.empty()) {
    if (operand.parts.size() != count) reader_.fail("unsupported packing of", operand.parts[0].name);
    for (const Operand& part : operand.parts) words.push_back(source(part, 1)[0]);
    return words;
  }
  if (operand.negated) reader_.fail("unsupported negation of", operand.name);
  const Symbol symbol = operand.name.empty() ? Symbol{} : find(operand.name);
  const std::uint64_t value = symbol.address + operand.number;
  if (symbol.space == Space::kRegister) {
    if (operand.number != 0) reader_.fail("unsupported offset from", operand.name);
    words = {symbol.first, symbol.words() > 1 ? symbol.first + 1 : constant(0)};
  } else if (symbol.space == Space::kShared && symbol.bytes == 0) {
    if (operand.number != 0) reader_.fail("unsupported offset from", operand.name);
    words = {linkage_.dynamic_shared_address, constant(0)};
  } else {
    words = {constant(value), constant(count > 1 ? value >> 32 : 0)};
  }
  words.resize(count);
  return words;
}

Words Symbols::destination(const Operand& operand, std::uint32_t count) {
  Words words;
  if (!operand.parts.empty()) {
    if (operand.parts.size() != count) reader_.fail("unsupported unpacking into", operand.parts[0].name);
    for (const Operand& part : operand.parts) words.push_back(destination(part, 1)[0]);
    return words;
  }
  const Symbol symbol =
      operand.name == "_" ? Symbol{Space::kRegister, 4 * count, new_registers(count)} : find(operand.name);
  if (symbol.space != Space::kRegister || symbol.words() < count) reader_.fail("cannot write to", operand.name);
  for (std::uint32_t i = 0; i < symbol.words(); ++i) words.push_back(symbol.first + i);
  return words;
}

}  // namespace convoy::emulator
