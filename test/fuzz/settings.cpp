// Any text as the value of any setting: it is either refused by name, or leaves every setting within its bounds.
#include "provider/runtime/settings.h"

#include <algorithm>
#include <cstring>

#include "provider/runtime/values.h"
#include "test/fuzz/fuzz.h"

namespace convoy::test {

void fuzz(Input input) {
  const std::string name = input.choice(runtime::setting_definitions()).name;
  const std::string value = std::string(input.rest().begin(), input.rest().end()).c_str();
  runtime::Settings settings;
  try {
    settings = runtime::read_settings([&](const char* asked) { return asked == name ? value.c_str() : nullptr; });
  } catch (const runtime::BadSetting& refusal) {
    return check(std::string_view(refusal.what()).starts_with(name + " is \"" + value), "a refusal names its cause");
  }
  const engine::Options& engine = settings.engine;
  check(!value.empty(), "an empty value is refused");
  const std::string word = runtime::folded(value);
  check(engine.enabled_operations != 0 || word == "none" || runtime::means_no(word), "some operation is enabled");
  check(std::ranges::all_of(settings.devices, [](std::size_t index) { return index < 256; }), "indexes are small");
  check(engine.max_wait >= 0 && engine.max_wait <= 10, "the wait is within bounds");
  check(engine.max_gpu_load > 0 && engine.max_gpu_load <= 1, "the load is a share");
  check(engine.deadline > 0 && engine.deadline <= 3600, "the deadline is within bounds");
  check(settings.stats.empty() || settings.stats == "stderr" || settings.stats[0] == '/', "a path is absolute");
  if (!engine.crossover) return;
  check(word.find_first_not_of("0123456789") == std::string::npos, "a number is only digits");
  check(*engine.crossover > 0 && *engine.crossover == std::strtoull(word.c_str(), nullptr, 10),
        "a number is read whole");
}

}  // namespace convoy::test
