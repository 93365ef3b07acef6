#include "core/rsa/cpu/code.h"

#include <algorithm>
#include <stdexcept>

#include "core/base/lasting.h"
#include "core/base/number.h"
#include "core/base/traces.h"
#include "core/rsa/samples.h"

namespace convoy::rsa {
namespace {

// All the frames below a function that holds a TraceWiper fit in this, with the registers that a signal saves below
// them.
constexpr std::size_t kStackBytes = 5888;

using engine::Item;

// For each size class, the speed-ups with 1, 2, 4 and 8 requests side by side, over a default provider that uses no
// IFMA. Each is more than those before it, or 0 where there is no multiplier that gains.
using SpeedUps = std::array<std::array<double, 4>, kRsaClassBits.size()>;
constexpr SpeedUps kAvx2Private = {{{1.3, 1.75}, {1.9, 2.1}, {2, 2.1}, {2}, {2}, {2}}};
constexpr SpeedUps kAvx2Public = {{{1.65, 2.3, 2.55}, {2.05, 2.25, 2.3}, {2.1, 0, 2.25}, {2.1}, {2.1}, {2.1}}};
constexpr SpeedUps kIfmaPrivate = {
    {{2.3, 3.7, 5.4}, {5.5, 6, 7.3}, {5.9, 0, 7.5}, {6.6, 0, 7.6}, {0, 0, 7}, {0, 0, 7}}};
constexpr SpeedUps kIfmaPublic = {
    {{3.2, 5.2, 6, 7.6}, {6.1, 6.9, 0, 8.1}, {6.5, 0, 0, 8.1}, {7.3, 0, 0, 8.1}, {0, 0, 0, 8}, {0, 0, 0, 8}}};

// Operations modulo n are so short that it pays to set up a ring once for several groups of them.
constexpr std::size_t kGroupsInALongRun = 4;

std::vector<Item> items_of(engine::RequestBuffer& requests) {
  std::vector<Item> items(requests.size());
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = requests[i];
  return items;
}

// The known answers all have one exponent. Here each request has its own, and raises 2 to it without reaching n.
void check_mixed_exponents(const Multiplier& multiplier) {
  constexpr std::size_t kExponents[] = {1, 3, 6, 1001};
  constexpr std::uint8_t kTwo[] = {2};
  const Owned<BIGNUM> n = rsa_sample_number(multiplier.bits, 0), e(BN_new());
  engine::RequestBuffer requests;
  for (const std::size_t exponent : kExponents) {
    if (!e || !BN_set_word(e.get(), exponent)) throw std::bad_alloc();
    add_rsa_public(requests, RsaKey::make_public({n.get(), e.get()}), kTwo);
  }
  std::vector<Item> items = items_of(requests);
  raise_to_e(multiplier, items);
  for (std::size_t i = 0; i < items.size(); ++i) {
    std::vector<std::uint8_t> power(multiplier.bits / 8);
    power[kExponents[i] / 8] = static_cast<std::uint8_t>(1 << kExponents[i] % 8);
    if (!std::ranges::equal(items[i].result, power))
      throw std::runtime_error("a wrong answer under mixed RSA exponents");
  }
}

void blame_key_or_throw(const Item& failed) {
  const Limbs operands = rsa_operands(failed);
  const std::size_t length = operands.size() / 2;
  if (!rsa_key_of(failed).is_to_blame_var(operands.first(length), operands.last(length))) {
    throw std::runtime_error("a private RSA result failed its check");
  }
}

// Gives the item its root, if that is below n and its e-th power is the input.
void release_or_decline(Item& item, number::Words root, number::Words power, number::MutableWords spare) {
  number::copy(spare, item.request);
  Word is_right = number::equal(power, spare);
  number::copy(spare, rsa_key_of(item).secrets()->modulus.n);
  is_right &= static_cast<Word>(number::is_below(root, spare));

  number::copy(spare, item.result);
  number::select(spare, number::mask_of(is_right), root, spare);
  number::copy(item.result, spare);
  item.declined = is_right == 0;
}

}  // namespace

Code::Code(InstructionSet set, MakeMultiplier& make) : set_(set) {
  const auto add_forms = [&](auto& forms, const SpeedUps& speed_ups, std::size_t numbers_each) {
    for (std::size_t size = 0; size < forms.size(); ++size) {
      for (std::size_t requests = 1; const double speed_up : speed_ups[size]) {
        const std::size_t bits = kRsaClassBits[size] / numbers_each;
        if (speed_up > 0) forms[size].push_back({make(bits, requests * numbers_each), {requests, speed_up}});
        requests *= 2;
      }
    }
  };
  add_forms(private_forms_, set == InstructionSet::kIfma ? kIfmaPrivate : kAvx2Private, 2);
  add_forms(public_forms_, set == InstructionSet::kIfma ? kIfmaPublic : kAvx2Public, 1);
}

const Code::Forms& Code::forms_for(RsaKind kind, std::size_t class_bits) const {
  const std::size_t size = std::ranges::find(kRsaClassBits, class_bits) - kRsaClassBits.begin();
  return (kind == RsaKind::kPrivate ? private_forms_ : public_forms_)[size];
}

std::vector<engine::VectorCode::Speed> Code::speeds(const engine::Workload& workload) const {
  const RsaWorkload* rsa = RsaWorkload::from(workload);
  if (!rsa) return {};
  std::vector<Speed> speeds;
  for (const Form& form : forms_for(rsa->kind(), rsa->class_bits())) speeds.push_back(form.speed);
  if (rsa->kind() != RsaKind::kPrivate) {
    speeds.push_back({kGroupsInALongRun * speeds.back().requests, speeds.back().speed_up * 1.03});
  }
  return speeds;
}

std::size_t Code::start_up_cost(const engine::Workload& workload) const {
  return RsaWorkload::from(workload)->kind() == RsaKind::kPrivate ? 8 : 128;
}

void Code::self_test(const engine::Workload& workload) const {
  const RsaWorkload& rsa = *RsaWorkload::from(workload);
  const Forms& forms = forms_for(rsa.kind(), rsa.class_bits());
  for (const Form& form : forms) {
    // Each known answer comes at least once, and fills a run, so that the run is dealt to this form.
    for (std::size_t first = 0; first < rsa.known_answer_count(); first += form.speed.requests) {
      const auto number = [&](std::size_t i) { return (first + i) % rsa.known_answer_count(); };
      engine::RequestBuffer requests;
      for (std::size_t i = 0; i < form.speed.requests; ++i) rsa.add_known_request(number(i), requests);
      std::vector<Item> items = items_of(requests);
      run(rsa, items);
      for (std::size_t i = 0; i < items.size(); ++i) {
        if (!rsa.is_known_answer(number(i), items[i])) {
          throw std::runtime_error("wrong answer in the self-test of " + rsa.traits().name);
        }
      }
    }
  }
  check_mixed_exponents(public_forms_.front().back().multiplier);
}

void Code::run(const engine::Workload& workload, std::span<Item> items) const {
  const TraceWiper<kStackBytes> wiper;
  const auto& rsa = static_cast<const RsaWorkload&>(workload);
  compute(rsa, items);
  for (const Item& item : items) {
    if (rsa.kind() == RsaKind::kPrivate && item.declined) blame_key_or_throw(item);
  }
}

void Code::compute(const RsaWorkload& workload, std::span<Item> items) const {
  const Forms& forms = forms_for(workload.kind(), workload.class_bits());
  switch (workload.kind()) {
    case RsaKind::kPublic:
      return deal(raise_to_e, forms, items);
    case RsaKind::kPrivate:
      return compute_private(workload.class_bits(), items);
    case RsaKind::kProduct:
      return deal(multiply_factors, forms, items);
    case RsaKind::kProductCheck:
      return deal(check_products, forms, items);
  }
}

// Gives the requests to whichever form answers most for its time, and then does the same with any that are left over.
void Code::deal(Operation& operation, const Forms& forms, std::span<Item> items) {
  while (!items.empty()) {
    const auto rate = [&](const Form& form) {
      const auto [requests, speed_up] = form.speed;
      return speed_up * static_cast<double>(std::min(items.size(), requests)) / static_cast<double>(requests);
    };
    const Form& form = *std::ranges::max_element(forms, {}, rate);
    const std::size_t whole_groups = items.size() & (0 - form.speed.requests);
    const std::size_t count = whole_groups > 0 ? whole_groups : items.size();
    operation(form.multiplier, items.first(count));
    items = items.subspan(count);
  }
}

// The check starts afresh from the root and the modulus, so it shares no number with what it checks.
void Code::compute_private(std::size_t class_bits, std::span<Item> items) const {
  const std::size_t words = class_bits / 64;
  SecretVector<Word> numbers((2 * items.size() + 1) * words);
  const auto number = [&](std::size_t index) { return std::span(numbers).subspan(index * words, words); };
  const auto bytes = [&](std::size_t index) {
    return MutableBytes(reinterpret_cast<std::uint8_t*>(number(index).data()), class_bits / 8);
  };

  std::vector<Item> steps(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) steps[i] = {items[i].request, bytes(2 * i), items[i].key};
  deal(take_roots, forms_for(RsaKind::kPrivate, class_bits), steps);
  for (std::size_t i = 0; i < items.size(); ++i) steps[i] = {bytes(2 * i), bytes(2 * i + 1), items[i].key};
  deal(raise_to_e, forms_for(RsaKind::kPublic, class_bits), steps);
  for (std::size_t i = 0; i < items.size(); ++i) {
    release_or_decline(items[i], number(2 * i), number(2 * i + 1), number(2 * items.size()));
  }
}

const Code* code_for([[maybe_unused]] InstructionSet set) {
#ifdef __x86_64__
  static Lasting<Code> avx2, ifma;
  if (set > best_instruction_set()) return nullptr;
  if (set == InstructionSet::kAvx2) return &avx2.get([&] { return Code(set, avx2_multiplier); });
  if (set == InstructionSet::kIfma) return &ifma.get([&] { return Code(set, ifma_multiplier); });
#endif
  return nullptr;
}

// One copy of that multiplier's code serves every size, so the smallest tests it.
void compute_in_words(Operation& operation, Item item) {
  static Lasting<bool> is_tested;
  is_tested.get([] {
    check_mixed_exponents(word_multiplier(kRsaClassBits.front()));
    return true;
  });
  const TraceWiper<kStackBytes> wiper;
  operation(word_multiplier(rsa_key_of(item).modulus().class_bits), {&item, 1});
}

}  // namespace convoy::rsa
