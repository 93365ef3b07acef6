// Linked into a copy of the module, in front of Engine::run. It flips a bit of each byte of a result after all of
// Convoy's own checks have passed, so only the harness can notice.
#include "core/engine/engine.h"

namespace convoy::test {

using engine::Engine;
using engine::Task;
using engine::Workload;

class Sabotaged final : public Task {
 public:
  explicit Sabotaged(Task& honest) : honest_(honest) {}

  bool encode(std::size_t index, engine::RequestBuffer& requests) override { return honest_.encode(index, requests); }
  void compute(std::size_t index) override { honest_.compute(index); }
  void decode(std::size_t index, const engine::Item& item) override {
    for (std::uint8_t& byte : item.result) byte ^= 1;
    honest_.decode(index, item);
  }

 private:
  Task& honest_;
};

void honest_run(Engine* engine, const Workload& workload, Task& task) asm("__real_" ENGINE_RUN);
void sabotaged_run(Engine* engine, const Workload& workload, Task& task) asm("__wrap_" ENGINE_RUN);

void sabotaged_run(Engine* engine, const Workload& workload, Task& task) {
  Sabotaged sabotaged(task);
  honest_run(engine, workload, sabotaged);
}

}  // namespace convoy::test
