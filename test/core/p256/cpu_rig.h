// Convoy's own CPU code for P-256, with a table store of its own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/p256/cpu/verifier.h"
#include "test/core/p256/cases.h"

namespace convoy::test {

// Those that this processor can run.
inline std::vector<const p256::Curve*> p256_curves() {
  std::vector<const p256::Curve*> curves;
  for (const InstructionSet set : {InstructionSet::kWords, InstructionSet::kAvx2, InstructionSet::kIfma}) {
    if (set <= best_instruction_set()) curves.push_back(&p256::curve_for(set));
  }
  return curves;
}

// About a hundred times slower than the real thing.
const p256::Curve& p256_stand_in_curve();

inline std::vector<const p256::Curve*> p256_curves_and_stand_in() {
  std::vector<const p256::Curve*> curves = p256_curves();
  curves.push_back(&p256_stand_in_curve());
  return curves;
}

class CpuRig {
 public:
  struct Outcome {
    std::string errors;    // Describes each wrong verdict.
    std::string declined;  // Names each case that got none.
  };

  // The cases' requests, and room for their results.
  struct Batch {
    explicit Batch(const P256Cases& cases) : items(cases.size()) {
      for (const P256Case& each : cases) {
        requests.add(sizeof each.request, sizeof(p256::P256Result)).request_as<p256::P256Request>() = each.request;
      }
      for (std::size_t i = 0; i < items.size(); ++i) items[i] = requests[i];
    }

    Outcome judge(const P256Cases& cases) const {
      Outcome outcome;
      for (std::size_t i = 0; i < items.size(); ++i) {
        const p256::P256Verdict verdict = items[i].result_as<p256::P256Result>().verdict;
        if (items[i].declined) {
          outcome.declined += cases[i].name + "\n";
        } else if (verdict != cases[i].verdict) {
          outcome.errors += cases[i].name + ": verdict " + std::to_string(static_cast<int>(verdict)) + "\n";
        }
      }
      return outcome;
    }

    engine::RequestBuffer requests;
    std::vector<engine::Item> items;
  };

  CpuRig(const p256::Curve& curve, std::size_t room) : store(&curve) {
    memory.set_limit(room);
    store.use(memory);
  }

  Outcome run(const P256Cases& cases) const {
    Batch batch(cases);
    verifier.run(p256::p256_verify(), batch.items);
    return batch.judge(cases);
  }

  // Empty if every case gets its verdict.
  std::string failures(const P256Cases& cases) const {
    const Outcome outcome = run(cases);
    return outcome.errors + outcome.declined;
  }

  // The rows of the key's table, or 0. This counts as a use of that table.
  unsigned rows_for(const p256::P256Request& request) {
    std::optional<p256::TableStore::Reader> reader(std::in_place, store, 0);
    const p256::Table* table = reader->find(request);
    const unsigned rows = table ? table->layout().rows : 0;
    const std::optional<p256::PublicKey> busy = reader->busy_key();
    reader.reset();
    if (busy) store.widen(*busy);
    return rows;
  }

  // Uses the key, without verifying anything, until its table has at most these rows. Returns whether it came to that.
  bool earn(const p256::P256Request& request, p256::Layout layout = p256::kFirstKeyLayout) {
    if (layout.rows == p256::kMiddleKeyLayout.rows) store.build_ahead(store.admit_ahead({{{request, layout}}}));
    for (unsigned i = 0; i < p256::kUsesThatEarnATable && !store.has_table(request); ++i) store.credit(request);
    for (int use = 0; use < 2000 && rows_for(request) > layout.rows; ++use) {
    }
    return store.has_table(request) && rows_for(request) <= layout.rows;
  }

  void widen_generator() {
    for (int step = 0; step < 100; ++step) store.widen(p256::kGenerator);
  }

  TableMemory memory;
  p256::TableStore store;
  const p256::Verifier verifier{store};
};

}  // namespace convoy::test
