// Decodes arithmetic, loads, stores, shuffles and votes.
#include <optional>
#include <utility>

#include "test/gpu/emulator/ptx/decoder.h"
#include "test/gpu/emulator/ptx/lanewise.h"

namespace convoy::emulator {
namespace {

// Takes the first modifier, dot included, off the front of a list of them.
std::string_view take_modifier(std::string_view& modifiers) {
  const std::string_view first = modifiers.substr(0, modifiers.find('.', 1));
  modifiers.remove_prefix(first.size());
  return first;
}

std::string_view modifiers_of(std::string_view opcode) {
  take_modifier(opcode);
  return opcode;
}

bool is_cache_hint(std::string_view modifier) {
  for (const std::string_view hint : {".nc", ".volatile", ".weak", ".ca", ".cg", ".cs", ".lu", ".cv", ".wb", ".wt"}) {
    if (modifier == hint) return true;
  }
  return modifier.starts_with(".L1::") || modifier.starts_with(".L2::");
}

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

}  // namespace

bool Decoder::has(std::string_view modifier) const {
  for (std::string_view rest = modifiers_of(opcode_); !rest.empty();) {
    if (take_modifier(rest) == modifier) return true;
  }
  return false;
}

const Operand& Decoder::operand(std::size_t index) const {
  if (index >= operands_.size()) reader_.fail("too few operands for", opcode_);
  return operands_[index];
}

Draft& Decoder::emit(Instruction instruction, Words outputs, const Words& inputs) {
  instruction.outputs = static_cast<std::uint8_t>(outputs.size());
  instruction.line = reader_.line();
  instruction.is_guarded = !guard_.name.empty();
  instruction.guard_is_negated = guard_.negated;
  append(outputs, inputs);
  if (outputs.size() > kMaxOperands) unknown();
  drafts_.push_back({instruction, std::move(outputs), instruction.is_guarded ? symbols_.find(guard_.name).first : 0});
  return drafts_.back();
}

void Decoder::compute(std::string_view opcode, Words outputs, const Words& inputs) {
  emit({.kind = Kind::kArithmetic, .arithmetic = find_arithmetic(opcode)->run}, std::move(outputs), inputs);
}

// ld and cvt may write a narrow value to a 64-bit register.
void Decoder::extend(const Words& destination, bool is_signed) {
  compute(is_signed ? "shr.s32" : "shr.u32", {destination[1]}, {destination[0], symbols_.constant(32)});
}

// nvcc moves many constants into registers that nothing else writes. Those moves are left with nothing to do.
void Decoder::propagate_constants() {
  constexpr Word kVaries = ~Word{0};
  const Step::Handler move = find_arithmetic("mov.b32")->run;
  std::vector<bool> is_constant(linkage_.program.planes);
  for (const auto& [value, plane] : linkage_.program.constants) is_constant[plane] = true;

  std::vector<std::optional<Word>> values(symbols_.registers());
  for (const Draft& draft : drafts_) {
    const bool moves_constant = draft.instruction.arithmetic == move && !draft.instruction.is_guarded &&
                                draft.operands[1] < kFirstRegister && is_constant[draft.operands[1]];
    for (std::size_t k = 0; k < draft.instruction.outputs; ++k) {
      if (draft.operands[k] < kFirstRegister) continue;
      std::optional<Word>& value = values[draft.operands[k] - kFirstRegister];
      value = moves_constant && !value ? draft.operands[1] : kVaries;
    }
  }
  const auto constant_in = [&](Word word) {
    return word < kFirstRegister ? kVaries : values[word - kFirstRegister].value_or(kVaries);
  };
  for (Draft& draft : drafts_) {
    draft.is_needless = draft.instruction.outputs > 0 && constant_in(draft.operands[0]) != kVaries;
    for (Word& word : draft.operands) {
      if (constant_in(word) != kVaries) word = constant_in(word);
    }
  }
}

void Decoder::arithmetic() {
  if (opcode_ == "mov.b32" && operand(0).parts.size() + operand(1).parts.size() == 2) return move_halves();
  const Arithmetic* arithmetic = find_arithmetic(opcode_);
  if (arithmetic == nullptr || operands_.size() != arithmetic->inputs + 1U) unknown();

  const Words destination = symbols_.destination(operand(0), arithmetic->output_planes);
  Words outputs(destination.begin(), destination.begin() + arithmetic->output_planes);
  Words inputs;
  for (std::size_t i = 0; i < arithmetic->inputs; ++i) {
    append(inputs, symbols_.source(operand(i + 1), arithmetic->input_planes[i]));
  }
  const bool subtracts = opcode_.starts_with("sub");
  if (arithmetic->reads_carry) {
    // PTX has one flag for both, but ptxas keeps a borrow inverted, so the manual and the machine disagree here.
    if (subtracts != carry_is_borrow_) reader_.fail("a carry and a borrow are mixed in", opcode_);
    inputs.push_back(carry_);
  }
  if (arithmetic->writes_carry) {
    carry_is_borrow_ = subtracts;
    outputs.push_back(carry_);
  }
  emit({.kind = Kind::kArithmetic, .reads_carry = arithmetic->reads_carry, .arithmetic = arithmetic->run},
       std::move(outputs), inputs);
  if (destination.size() > arithmetic->output_planes) extend(destination, opcode_.starts_with("cvt.s"));
}

// Packs two 16-bit registers into a word, or unpacks them.
void Decoder::move_halves() {
  if (operand(0).parts.empty()) {
    const Words halves = symbols_.source(operand(1), 2);
    compute("prmt.b32", symbols_.destination(operand(0), 1), {halves[0], halves[1], symbols_.constant(0x5410)});
  } else {
    const Words halves = symbols_.destination(operand(0), 2);
    compute("mov.b32", {halves[0]}, {input(1)});
    compute("shr.u32", {halves[1]}, {input(1), symbols_.constant(16)});
  }
}

void Decoder::memory_access(bool is_load) {
  Instruction access{.kind = is_load ? Kind::kLoad : Kind::kStore};
  std::uint32_t bytes = 0;
  for (std::string_view rest = modifiers_of(opcode_); !rest.empty();) {
    const std::string_view modifier = take_modifier(rest);
    if (space_named(modifier) != Space::kGeneric) {
      access.space = space_named(modifier);
    } else if (type_bytes(modifier) != 0) {
      bytes = type_bytes(modifier);
      access.is_signed = modifier.starts_with(".s");
    } else if (modifier != ".v2" && modifier != ".v4" && !is_cache_hint(modifier)) {
      unknown();
    }
  }
  if (bytes == 0 || operands_.size() != 2) unknown();
  access.element_bytes = static_cast<std::uint8_t>(std::min(bytes, 4U));

  const Operand& data = operand(is_load ? 0 : 1);
  const std::uint32_t words = (bytes + 3) / 4;
  Words elements;
  std::vector<Words> too_wide;
  for (const Operand& part : data.parts.empty() ? std::vector{data} : data.parts) {
    Words element = is_load ? symbols_.destination(part, words) : symbols_.source(part, words);
    if (element.size() > words) too_wide.push_back(element);
    element.resize(words);
    append(elements, element);
  }

  const Operand& address = operand(is_load ? 1 : 0);
  access.offset = static_cast<std::int32_t>(address.number);
  const Symbol base = address.name.empty() ? Symbol{} : symbols_.find(address.name);
  if (base.space == Space::kParameter) {
    parameter_access(is_load, access, base, elements);
  } else {
    if (access.space == Space::kGeneric && base.space != Space::kRegister) access.space = base.space;
    if (access.space == Space::kParameter) access.space = Space::kLocal;
    Words inputs = symbols_.source({.name = address.name}, 2);
    access.is_short_address = base.space == Space::kRegister && base.words() == 1;
    if (!is_load) append(inputs, elements);
    emit(access, is_load ? elements : Words{}, inputs);
  }
  for (const Words& destination : too_wide) extend(destination, access.is_signed);
}

// A parameter that is named outright is in known words, so this needs no memory.
void Decoder::parameter_access(bool is_load, const Instruction& access, const Symbol& parameter,
                               const Words& elements) {
  auto offset = static_cast<std::uint32_t>(access.offset);
  for (const Word element : elements) {
    if (offset >= parameter.bytes || offset % access.element_bytes != 0) reader_.fail("bad offset in", opcode_);
    const Word word = parameter.first + offset / 4;
    if (access.element_bytes == 4) {
      compute("mov.b32", {is_load ? element : word}, {is_load ? word : element});
    } else {
      const Word start = symbols_.constant(offset % 4 * 8);
      const Word length = symbols_.constant(access.element_bytes * 8U);
      if (is_load) {
        compute(access.is_signed ? "bfe.s32" : "bfe.u32", {element}, {word, start, length});
      } else {
        compute("bfi.b32", {word}, {element, word, start, length});
      }
    }
    offset += access.element_bytes;
  }
}

void Decoder::shuffle() {
  const Mode mode = has(".up")     ? Mode::kUp
                    : has(".down") ? Mode::kDown
                    : has(".bfly") ? Mode::kButterfly
                                   : Mode::kIndex;
  Words outputs = symbols_.destination(operand(0), operand(0).parts.empty() ? 1 : 2);
  if (outputs.size() == 1) outputs.push_back(symbols_.new_registers(1));
  emit({.kind = Kind::kShuffle, .mode = mode}, outputs, {input(1), input(2), input(3), input(4)});
}

void Decoder::vote() {
  const Mode mode = has(".all") ? Mode::kAll : has(".any") ? Mode::kAny : has(".uni") ? Mode::kUniform : Mode::kBallot;
  Word predicate = symbols_.source({.name = operand(1).name, .number = operand(1).number}, 1)[0];
  if (operand(1).negated) {
    const Word inverse = symbols_.new_registers(1);
    compute("not.pred", {inverse}, {std::exchange(predicate, inverse)});
  }
  emit({.kind = Kind::kVote, .mode = mode}, symbols_.destination(operand(0), 1), {predicate, input(2)});
}

}  // namespace convoy::emulator
