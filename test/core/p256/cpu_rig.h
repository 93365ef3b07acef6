// Convoy's own CPU code for P-256, with a table store of its own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/p256/cpu/verifier.h"
#include "test/core/p256/cases.h"

namespace convoy::test {

// Those that this processor can run.
inline std::vector<const cpu::p256::Curve*> p256_curves() {
  std::vector<const cpu::p256::Curve*> curves = {&cpu::p256::word_curve(), cpu::p256::avx2_curve()};
  std::erase(curves, nullptr);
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
        requests.add(sizeof each.request, sizeof(workloads::P256Result)).request_as<workloads::P256Request>() =
            each.request;
      }
      for (std::size_t i = 0; i < items.size(); ++i) items[i] = requests[i];
    }

    Outcome judge(const P256Cases& cases) const {
      Outcome outcome;
      for (std::size_t i = 0; i < items.size(); ++i) {
        const workloads::P256Verdict verdict = items[i].result_as<workloads::P256Result>().verdict;
        if (items[i].declined) {
          outcome.declined += cases[i].name + "\n";
        } else if (verdict != cases[i].verdict) {
          outcome.errors += cases[i].name + ": verdict " + std::to_string(static_cast<int>(verdict)) + "\n";
        }
      }
      return outcome;
    }

    batch::RequestBuffer requests;
    std::vector<batch::Item> items;
  };

  CpuRig(const cpu::p256::Curve& curve, std::size_t room) : store(&curve) { store.set_room(room); }

  Outcome run(const P256Cases& cases) const {
    Batch batch(cases);
    verifier.run(workloads::p256_verify(), batch.items);
    return batch.judge(cases);
  }

  // Empty if every case gets its verdict.
  std::string failures(const P256Cases& cases) const {
    const Outcome outcome = run(cases);
    return outcome.errors + outcome.declined;
  }

  // The rows of the key's table, or 0. This counts as a use of that table.
  unsigned rows_for(const workloads::P256Request& request) {
    std::optional<cpu::p256::TableStore::Reader> reader(std::in_place, store, 0);
    const cpu::p256::Table* table = reader->find(request);
    const unsigned rows = table ? table->layout().rows : 0;
    const std::optional<cpu::p256::PublicKey> busy = reader->busy_key();
    reader.reset();
    if (busy) store.widen(*busy);
    return rows;
  }

  // Uses the key, without verifying anything, until its table has at most these rows. Returns whether it came to that.
  bool earn(const workloads::P256Request& request, cpu::p256::Layout layout = cpu::p256::kFirstKeyLayout) {
    if (layout.rows == cpu::p256::kMiddleKeyLayout.rows) store.build_ahead(store.admit_ahead({{{request, layout}}}));
    for (unsigned i = 0; i < cpu::p256::kUsesThatEarnATable && !store.has_table(request); ++i) store.credit(request);
    for (int use = 0; use < 2000 && rows_for(request) > layout.rows; ++use) {
    }
    return store.has_table(request) && rows_for(request) <= layout.rows;
  }

  void widen_generator() {
    for (int step = 0; step < 100; ++step) store.widen(cpu::p256::kGenerator);
  }

  cpu::p256::TableStore store;
  const cpu::p256::Verifier verifier{store};
};

}  // namespace convoy::test
