#include "runtime/settings.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "workloads/names.h"

namespace convoy::runtime {
namespace {

std::optional<std::size_t> number(std::string_view text, std::size_t least, std::size_t most) {
  std::size_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < least || value > most) return std::nullopt;
  return value;
}

std::optional<std::size_t> choice(std::string_view text, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) return std::nullopt;
  return found - names.begin();
}

// Whether `take` accepts every word of a list, and there is at least one. Commas or spaces separate them.
bool each_word(std::string_view list, const std::function<bool(std::string_view)>& take) {
  constexpr std::string_view kSeparators = ", \t";
  std::size_t start = list.find_first_not_of(kSeparators);
  if (start == std::string_view::npos) return false;
  while (start != std::string_view::npos) {
    const std::size_t end = list.find_first_of(kSeparators, start);
    if (!take(list.substr(start, end - start))) return false;
    start = list.find_first_not_of(kSeparators, end);
  }
  return true;
}

bool scaled(std::optional<std::size_t> value, double unit, double& setting) {
  if (value) setting = static_cast<double>(*value) / unit;
  return value.has_value();
}

bool parse_backend(std::string_view value, Settings& settings) {
  const auto route = choice(value, workloads::kRouteNames);
  settings.backend = route ? backend_of(*route) : value == "none" ? Backend::kNone : Backend::kAuto;
  return route || value == "none" || value == "auto";
}

// The names in a list, between two pieces of text.
constexpr std::array<char, 256> listed(std::string_view before, std::span<const std::string_view> names,
                                       std::string_view last_separator, std::string_view after) {
  std::array<char, 256> text{};
  char* end = std::ranges::copy(before, text.data()).out;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i > 0) end = std::ranges::copy(i + 1 < names.size() ? ", " : last_separator, end).out;
    end = std::ranges::copy(names[i], end).out;
  }
  std::ranges::copy(after, end);
  return text;
}

constexpr auto kBackendValues = listed("auto, ", workloads::kRouteNames, ", ", " or none");
constexpr auto kOperationsValues = listed("all, or a list of ", workloads::kOperationNames, " and ", "");

bool parse_operations(std::string_view value, Settings& settings) {
  if (value == "all") return true;
  settings.engine.enabled_operations = 0;
  return each_word(value, [&](std::string_view word) {
    const auto operation = choice(word, workloads::kOperationNames);
    if (operation) settings.engine.enabled_operations |= 1U << *operation;
    return operation.has_value();
  });
}

bool parse_devices(std::string_view value, Settings& settings) {
  return value == "all" || each_word(value, [&](std::string_view word) {
           const auto index = number(word, 0, 255);
           if (index) settings.devices.push_back(*index);
           return index.has_value();
         });
}

bool parse_crossover(std::string_view value, Settings& settings) {
  settings.engine.crossover = number(value, 1, 1'000'000'000);
  return value == "auto" || settings.engine.crossover;
}

bool parse_max_wait(std::string_view value, Settings& settings) {
  return scaled(number(value, 0, 10'000'000), 1e6, settings.engine.max_wait);
}

bool parse_max_gpu_load(std::string_view value, Settings& settings) {
  if (value.ends_with('%')) value.remove_suffix(1);
  return scaled(number(value, 1, 100), 100, settings.engine.max_gpu_load);
}

bool parse_deadline(std::string_view value, Settings& settings) {
  return scaled(number(value, 1, 3'600'000), 1e3, settings.engine.deadline);
}

bool parse_wait_descriptor(std::string_view value, Settings& settings) {
  settings.engine.share_descriptor = value == "shared";
  return value == "shared" || value == "per_job";
}

bool parse_table_memory(std::string_view value, Settings& settings) {
  const auto mebibytes = number(value, 0, 65'536);
  if (mebibytes) settings.table_memory = *mebibytes << 20;
  return mebibytes.has_value();
}

// Servers change directory before they exit.
bool parse_stats(std::string_view value, Settings& settings) {
  if (value != "none") settings.stats = value == "stderr" ? value : std::filesystem::absolute(value).native();
  return true;
}

bool parse_log(std::string_view value, Settings& settings) {
  if (value != "stderr") return value == "none";
  // Not fprintf, which would take 8 KB of a job's stack.
  settings.engine.log = [](const std::string& event) { std::fputs(("convoy: " + event + "\n").c_str(), stderr); };
  return true;
}

constexpr SettingDefinition kDefinitions[] = {
    {"backend", kBackendValues.data(), parse_backend},
    {"operations", kOperationsValues.data(), parse_operations},
    {"devices", "all, or a list of indexes from 0 to 255, such as 0,2", parse_devices},
    {"crossover", "auto, or a whole number from 1 to 1000000000", parse_crossover},
    {"max_wait_us", "a whole number of microseconds from 0 to 10000000", parse_max_wait},
    {"max_gpu_load", "a whole percentage from 1 to 100", parse_max_gpu_load},
    {"table_memory", "a whole number of MiB from 0 to 65536", parse_table_memory},
    {"deadline_ms", "a whole number of milliseconds from 1 to 3600000", parse_deadline},
    {"wait_descriptor", "per_job or shared", parse_wait_descriptor},
    {"stats", "none, stderr, or the path of a file", parse_stats},
    {"log", "none or stderr", parse_log},
};

}  // namespace

std::span<const SettingDefinition> setting_definitions() { return kDefinitions; }

std::string variable_for(std::string_view setting) {
  std::string variable = "CONVOY_";
  for (const char letter : setting) variable += letter == '_' ? letter : static_cast<char>(letter - 'a' + 'A');
  return variable;
}

Settings read_settings(const std::function<const char*(const char* name)>& configured) {
  Settings settings;
  for (const SettingDefinition& setting : kDefinitions) {
    const std::string variable = variable_for(setting.name);
    const char* overridden = secure_getenv(variable.c_str());
    const bool is_overridden = overridden && *overridden;
    const char* value = is_overridden ? overridden : configured(setting.name);
    if (!value || (*value && setting.parse(value, settings))) continue;
    throw BadSetting(std::string(setting.name) + " is \"" + value + "\"" +
                     (is_overridden ? " (from " + variable + ")" : "") + ", but it takes " + setting.values);
  }
  if (settings.backend == Backend::kNone) settings.engine.enabled_operations = 0;
  return settings;
}

}  // namespace convoy::runtime
