#include "provider/runtime/configuration_file.h"

#include <openssl/crypto.h>
#include <openssl/err.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

#include "core/base/owned.h"
#include "provider/runtime/values.h"

namespace convoy::runtime {
namespace {

// OpenSSL lets a key repeat by ignoring a prefix, as in `1.module`, and a module by ignoring a suffix.
std::string without_prefix(const std::string& key) { return key.substr(key.find('.') + 1); }
std::string without_suffix(const std::string& module) { return module.substr(0, module.rfind('.')); }

ProviderEntry read_provider(const ConfigurationFile& file, const std::string& key, const std::string& section) {
  ProviderEntry entry{without_prefix(key), section};
  for (const auto& [name, value] : file.pairs_in(section)) {
    if (without_prefix(name) == "identity") entry.name = value;
    const bool is_for_openssl = without_prefix(name) == "module" || without_prefix(name) == "activate";
    entry.values[is_for_openssl ? without_prefix(name) : name] = value;
  }
  return entry;
}

}  // namespace

const char* ProviderEntry::value_of(const char* key) const {
  const auto found = values.find(key);
  return found == values.end() ? nullptr : found->second.c_str();
}

// Before OpenSSL 3.3, any value activates. Convoy reads its own.
bool ProviderEntry::is_activated() const {
  const char* activate = value_of("activate");
  return activate && !((OPENSSL_VERSION_PREREQ(3, 3) || name == "convoy") && means_no(folded(activate)));
}

const ProviderEntry* find_provider(std::span<const ProviderEntry> providers, std::string_view name) {
  const ProviderEntry* dormant = nullptr;
  for (const ProviderEntry& entry : providers) {
    if (entry.name != name) continue;
    if (entry.is_activated()) return &entry;
    if (!dormant) dormant = &entry;
  }
  return dormant;
}

std::string active_configuration_path() {
  const auto release = [](char* text) { OPENSSL_free(text); };
  const std::unique_ptr<char, decltype(release)> path(CONF_get1_default_config_file());
  if (!path) throw std::bad_alloc();
  return path.get();
}

std::string text_of_file(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  std::string text;
  text.reserve(status.st_size);
  std::array<char, 1024> piece;
  while (const std::size_t size = std::fread(piece.data(), 1, piece.size(), file.get()))
    text.append(piece.data(), size);
  return text;
}

bool has_only_carriage_returns(std::string_view text) {
  return text.find('\n') == std::string_view::npos && std::ranges::count(text, '\r') > 1;
}

ConfigurationFile::ConfigurationFile(std::string_view text) : parsed_(NCONF_new(nullptr), NCONF_free) {
  const Owned<BIO> input(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
  if (!parsed_ || !input) throw std::bad_alloc();
  if (NCONF_load_bio(parsed_.get(), input.get(), nullptr) > 0) return;
  const unsigned long error = ERR_peek_last_error();
  if (ERR_GET_LIB(error) != ERR_LIB_CONF || ERR_COMMON_ERROR(error)) throw std::bad_alloc();
  const char* reason = ERR_reason_error_string(error);
  throw SyntaxError(reason ? reason : "syntax error", text.size() - BIO_ctrl_pending(input.get()));
}

ConfigurationFile::Sections ConfigurationFile::sections() const {
  const auto release = [](STACK_OF(OPENSSL_CSTRING) * stack) { sk_OPENSSL_CSTRING_free(stack); };
  const std::unique_ptr<STACK_OF(OPENSSL_CSTRING), decltype(release)> names(NCONF_get_section_names(parsed_.get()));
  if (!names) throw std::bad_alloc();
  Sections all;
  for (int i = 0; i < sk_OPENSSL_CSTRING_num(names.get()); ++i) {
    const char* name = sk_OPENSSL_CSTRING_value(names.get(), i);
    all[name] = pairs_in(name);
  }
  return all;
}

ConfigurationFile::Pairs ConfigurationFile::pairs_in(const std::string& section) const {
  Pairs pairs;
  const STACK_OF(CONF_VALUE)* values = NCONF_get_section(parsed_.get(), section.c_str());
  pairs.reserve(std::max(sk_CONF_VALUE_num(values), 0));
  for (int i = 0; i < sk_CONF_VALUE_num(values); ++i) {
    const CONF_VALUE* pair = sk_CONF_VALUE_value(values, i);
    pairs.emplace_back(pair->name, pair->value);
  }
  return pairs;
}

std::optional<std::string> ConfigurationFile::section_of(const std::string& application) const {
  for (auto& [key, value] : pairs_in("default")) {
    if (key == application) return std::move(value);
  }
  return std::nullopt;
}

std::vector<std::string> ConfigurationFile::sections_for(const std::string& application,
                                                         std::string_view module) const {
  const std::optional<std::string> modules = section_of(application);
  std::vector<std::string> found;
  for (auto& [key, section] : modules ? pairs_in(*modules) : Pairs()) {
    if (without_suffix(key) == module) found.push_back(std::move(section));
  }
  return found;
}

std::vector<ProviderEntry> ConfigurationFile::providers(const std::string& application) const {
  std::vector<ProviderEntry> entries;
  for (const std::string& list : sections_for(application, "providers")) {
    for (const auto& [key, section] : pairs_in(list)) entries.push_back(read_provider(*this, key, section));
  }
  return entries;
}

ProviderEntry convoy_entry(std::span<const ProviderEntry> providers, const ConfigurationFile::Sections& sections) {
  if (const ProviderEntry* listed = find_provider(providers, "convoy")) return *listed;
  ProviderEntry entry{"convoy", "convoy_sect"};
  const auto pairs = sections.find(entry.section);
  if (pairs != sections.end()) entry.values.insert(pairs->second.begin(), pairs->second.end());
  return entry;
}

}  // namespace convoy::runtime
