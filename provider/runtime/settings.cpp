#include "provider/runtime/settings.h"

#include <pwd.h>
#include <syslog.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>

#include "core/operations.h"
#include "core/service/sockets.h"
#include "provider/runtime/values.h"

namespace convoy::runtime {
namespace {

constexpr std::uint64_t kMillisecond = 1000;  // Times are read in microseconds.
constexpr std::uint64_t kMebibyte = 1 << 20;
constexpr Unit kTimes[] = {{"us \u00b5s \u03bcs usec microsecond microseconds", 1},
                           {"ms msec millisecond milliseconds", kMillisecond},
                           {"s sec second seconds", 1000 * kMillisecond},
                           {"min minute minutes", 60'000 * kMillisecond}};
constexpr Unit kSizes[] = {{"k kb ki kib", 1 << 10}, {"m mb mi mib", kMebibyte}, {"g gb gi gib", 1 << 30}};
constexpr Unit kPercent[] = {{"% percent", 1}};

std::optional<std::size_t> choice(std::string_view word, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) return std::nullopt;
  return found - names.begin();
}

bool means_none(std::string_view word) { return word == "none" || means_no(word); }

// A digit may be a typo for an index or a count.
bool is_number(std::string_view word) { return word == "0" || word == "1"; }

// Whether `take` accepts every word of a list, and there is at least one.
bool each_word(std::string_view list, const std::function<bool(std::string_view)>& take) {
  const std::vector<std::string> words = words_of(list);
  return !words.empty() && std::ranges::all_of(words, take);
}

bool scaled(std::optional<std::uint64_t> value, double unit, double& setting) {
  if (value) setting = static_cast<double>(*value) / unit;
  return value.has_value();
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

constexpr auto kBackendValues = listed("auto, ", kBackendNames, ", ", " or none");
constexpr auto kOperationsValues = listed("all, none, or a list of ", kOperationNames, " and ", "");

bool parse_backend(std::string_view value, Settings& settings) {
  const std::string word = folded(value);
  if (word == "cpu") throw AmbiguousValue("Convoy's own CPU code is vector, and none leaves everything to OpenSSL's");
  if (word == "service") throw AmbiguousValue("To use the service, give its socket in the setting `service`");
  const auto route = choice(word, kBackendNames);
  settings.backend = route ? backend_of(*route) : means_none(word) ? Backend::kNone : Backend::kAuto;
  return route || word == "auto" || ((means_none(word) || means_yes(word)) && !is_number(word));
}

bool parse_operations(std::string_view value, Settings& settings) {
  const std::string list = folded(value);
  if (list == "all") return true;
  if (const std::string_view text = trimmed(value); text.find(';') < text.find_last_not_of("; ")) {
    throw AmbiguousValue("A semicolon could start a comment or part two names, so use # or a comma");
  }
  settings.engine.enabled_operations = 0;
  return means_none(list) || each_word(list, [&](std::string_view word) {
           if (word == "rsa") throw AmbiguousValue("Only rsa_private sends private keys to a device, so name which");
           const auto operation = choice(word, kOperationNames);
           if (operation) settings.engine.enabled_operations |= 1U << *operation;
           return operation.has_value();
         });
}

bool parse_devices(std::string_view value, Settings& settings) {
  const std::string list = folded(value);
  return list == "all" || each_word(list, [&](std::string_view word) {
           const auto index = quantity(word, {0, 255});
           if (index) settings.devices.push_back(*index);
           return index.has_value();
         });
}

bool parse_vector_code(std::string_view value, Settings& settings) {
  constexpr std::string_view kInstructionSets[] = {"words", "avx2", "ifma"};
  const std::string word = folded(value);
  const auto most = choice(word, kInstructionSets);
  if (most) settings.vector_code = static_cast<InstructionSet>(*most);
  return most || word == "auto";
}

bool parse_crossover(std::string_view value, Settings& settings) {
  const std::string word = folded(value);
  settings.engine.crossover = quantity(word, {1, 1'000'000'000});
  return word == "auto" || settings.engine.crossover;
}

bool parse_max_wait(std::string_view value, Settings& settings) {
  return scaled(quantity(folded(value), {0, 10'000'000}, kTimes), 1e6, settings.engine.max_wait);
}

bool parse_max_gpu_load(std::string_view value, Settings& settings) {
  return scaled(quantity(folded(value), {1, 100}, kPercent), 100, settings.engine.max_gpu_load);
}

bool parse_deadline(std::string_view value, Settings& settings) {
  return scaled(quantity(folded(value), {1, 3'600'000, kMillisecond}, kTimes), 1e6, settings.engine.deadline);
}

bool parse_wait_descriptor(std::string_view value, Settings& settings) {
  const std::string word = folded(value);
  settings.engine.share_descriptor = word == "shared";
  return word == "shared" || word == "per_job" || word == "per job";
}

bool parse_pause_jobs(std::string_view value, Settings& settings) {
  const std::string word = folded(value);
  if (word == "always" || means_yes(word)) settings.engine.pausing = engine::Pausing::kAlways;
  if (word == "never" || means_no(word)) settings.engine.pausing = engine::Pausing::kNever;
  return word == "auto" || settings.engine.pausing != engine::Pausing::kAuto;
}

bool parse_table_memory(std::string_view value, Settings& settings) {
  const std::string word = folded(value);
  const auto bytes = means_none(word) ? 0 : quantity(word, {0, 65'536, kMebibyte}, kSizes);
  if (bytes) settings.table_memory = *bytes;
  return bytes.has_value();
}

// Servers change directory once they have started.
bool parse_path(std::string_view value, std::string& path) {
  const std::string word = folded(value);
  if (word == "stdout" || word == "stderr" || word == "syslog" || word == "_" || means_yes(word)) {
    throw AmbiguousValue("If that is meant as a path, put ./ before it");
  }
  if (word.starts_with("~")) throw AmbiguousValue("Only a shell knows ~, so write the path out");
  if (word.empty() || means_none(word)) return !word.empty();
  std::error_code no_working_directory;
  path = std::filesystem::absolute(trimmed(value), no_working_directory);
  return !no_working_directory;
}

bool means_stderr(std::string_view word) { return word == "stderr" || means_yes(word); }

bool parse_stats(std::string_view value, Settings& settings) {
  if (!means_stderr(folded(value))) return parse_path(value, settings.stats);
  settings.stats = "stderr";
  return true;
}

bool parse_live_stats(std::string_view value, Settings& settings) { return parse_path(value, settings.live_stats); }

bool parse_service(std::string_view value, Settings& settings) {
  if (trimmed(value).starts_with("unix:") || value.find("://") != std::string_view::npos) {
    throw AmbiguousValue("The service listens on a Unix socket only, so give just its path");
  }
  return parse_path(value, settings.service) && settings.service.size() <= service::kLongestPath;
}

bool parse_service_user(std::string_view value, Settings& settings) {
  const std::string word = folded(value);
  if (word == "none") return true;
  if (const auto number = quantity(word, {0, 4'294'967'294})) settings.service_user = *number;
  if (settings.service_user) return true;
  const std::string name(trimmed(with_plain_spaces(value)));
  const auto is_of_a_name = [](unsigned char letter) { return std::isalnum(letter) || std::strchr("_-.@$", letter); };
  if (name.empty() || name[0] == '-' || !std::ranges::all_of(name, is_of_a_name)) return false;
  if (settings.service.empty()) return true;  // A look-up may load any library, so none is made for nothing.
  std::vector<char> strings(16384);
  passwd entry{};
  passwd* found = nullptr;
  getpwnam_r(name.c_str(), &entry, strings.data(), strings.size(), &found);
  if (found) settings.service_user = found->pw_uid;
  return found != nullptr;
}

// Under the program's own name and facility.
void log_to_syslog(const std::string& event) { syslog(LOG_NOTICE, "convoy: %s", event.c_str()); }

bool parse_log(std::string_view value, Settings& settings) {
  const std::string word = folded(value);
  if (word != "syslog" && !means_stderr(word)) return means_none(word);
  settings.engine.log = word == "syslog" ? log_to_syslog : log_to_stderr;
  return true;
}

constexpr SettingDefinition kDefinitions[] = {
    {"backend", "auto", kBackendValues.data(), parse_backend},
    {"operations", "all", kOperationsValues.data(), parse_operations},
    {"devices", "all", "all, or a list of indexes from 0 to 255, such as 0,2", parse_devices},
    {"vector_code", "auto", "auto, ifma, avx2 or words", parse_vector_code},
    {"crossover", "auto", "auto, or a whole number from 1 to 1000000000", parse_crossover},
    {"max_wait_us", "200", "a whole number of microseconds from 0 to 10000000, or a time such as 1ms", parse_max_wait},
    {"max_gpu_load", "100", "a whole percentage from 1 to 100", parse_max_gpu_load},
    {"table_memory", "64", "a whole number of MiB from 0 to 65536, or a size such as 1GiB", parse_table_memory},
    {"deadline_ms", "2000", "a whole number of milliseconds from 1 to 3600000, or a time such as 5s", parse_deadline},
    {"wait_descriptor", "per_job", "per_job or shared", parse_wait_descriptor},
    {"pause_jobs", "auto", "auto, always or never", parse_pause_jobs},
    {"service", "none", "none, or the path of a socket, in at most 107 bytes", parse_service},
    {"service_user", "none", "none, or the name or number of a user of this host", parse_service_user},
    {"stats", "none", "none, stderr, or the path of a file", parse_stats},
    {"live_stats", "none", "none, or the path of a folder", parse_live_stats},
    {"log", "none", "none, stderr or syslog", parse_log},
};

std::string in_capitals(std::string_view name) {
  std::string capitals;
  for (const char letter : name) capitals += letter == '_' ? letter : static_cast<char>(letter - 'a' + 'A');
  return capitals;
}

// With capitals, or with a letter added, dropped, doubled or swapped.
std::vector<std::string> typos_for(const std::string& name) {
  std::vector<std::string> typos = {in_capitals(name), in_capitals(name.substr(0, 1)) + name.substr(1), name + "s"};
  for (std::size_t i = 0; i < name.size(); ++i) {
    typos.push_back(std::string(name).erase(i, 1));
    typos.push_back(std::string(name).insert(i, 1, name[i]));
    if (i > 0) typos.push_back(std::string(name).replace(i - 1, 2, {name[i], name[i - 1]}));
  }
  return typos;
}

// A provider cannot list its keys, so it asks for the likely typos in those that keep secrets on the host.
void refuse_typos(const Configured& configured) {
  for (const std::string name : {"backend", "operations"}) {
    for (const std::string& typo : typos_for(name)) {
      if (configured(typo.c_str())) throw BadSetting(typo + " is not a setting, but " += name + " is", typo, false);
    }
  }
}

void read_setting(const SettingDefinition& setting, const Configured& configured, Settings& settings) {
  const char* overridden = override_of(setting.name);
  const char* value = overridden ? overridden : configured(setting.name);
  std::string cause;
  try {
    if (!value || setting.parse(value, settings)) return;
  } catch (const AmbiguousValue& ambiguity) {
    cause = std::string(". ") + ambiguity.what();
  }
  const std::string source = overridden ? " (from " + variable_for(setting.name) + ")" : "";
  throw BadSetting(
      std::string(setting.name) + " is \"" + value + "\"" + source + ", but it takes " + setting.values + cause,
      setting.name, overridden != nullptr);
}

}  // namespace

// Not fprintf, which would take 8 KB of a job's stack.
void log_to_stderr(const std::string& event) { std::fputs(("convoy: " + event + "\n").c_str(), stderr); }

bool SettingDefinition::takes(std::string_view value) const {
  try {
    Settings ignored;
    return parse(value, ignored);
  } catch (const AmbiguousValue&) {
    return false;
  }
}

std::span<const SettingDefinition> setting_definitions() { return kDefinitions; }

std::string variable_for(std::string_view setting) { return "CONVOY_" + in_capitals(setting); }

const char* override_of(std::string_view setting) {
  const char* value = secure_getenv(variable_for(setting).c_str());
  return value && !trimmed(value).empty() ? value : nullptr;
}

Settings read_settings(const Configured& configured) {
  Settings settings;
  for (const SettingDefinition& setting : kDefinitions) read_setting(setting, configured, settings);
  refuse_typos(configured);
  if (settings.backend == Backend::kNone) settings.engine.enabled_operations = 0;
  return settings;
}

Settings settings_that_offload_nothing(const Configured& configured) {
  Settings settings;
  for (const SettingDefinition& setting : kDefinitions) {
    const char* value = configured(setting.name);
    read_setting(
        setting, [&](const char*) { return value && setting.takes(value) ? value : nullptr; }, settings);
  }
  settings.backend = Backend::kNone;
  settings.engine.enabled_operations = 0;
  return settings;
}

}  // namespace convoy::runtime
