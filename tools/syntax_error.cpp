#include "tools/syntax_error.h"

#include <openssl/err.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "provider/runtime/configuration_file.h"
#include "provider/runtime/printable.h"
#include "provider/runtime/values.h"

namespace convoy::tools {
namespace {

constexpr std::size_t kLongestQuotation = 100;
constexpr int kDeepestInclusion = 16;

// The files that a line includes, if it is an `.include`. `before` may define variables that it uses.
std::vector<std::string> included_by(std::string_view line, const std::string& before) {
  constexpr std::string_view kDirective = ".include";
  line = runtime::trimmed(line);
  if (!line.starts_with(kDirective)) return {};
  line.remove_prefix(std::min(line.find_first_not_of(" \t=", kDirective.size()), line.size()));
  std::filesystem::path target;
  try {
    target = runtime::ConfigurationFile(before + "convoy_included::path = " += line)
                 .pairs_in("convoy_included")
                 .at(0)
                 .second;
  } catch (const runtime::SyntaxError&) {
    return {};
  }
  if (const char* folder = secure_getenv("OPENSSL_CONF_INCLUDE")) target = folder / target;
  if (!is_directory(target)) return {target};
  std::vector<std::string> files;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(target)) {
    if (file.extension() == ".cnf" || file.extension() == ".conf") files.push_back(file);
  }
  return files;
}

// What the eye does not see in a line.
std::string hidden_cause(std::string line) {
  if (line.starts_with("\ufeff")) return ". It starts with a byte-order mark, which only the first file may have";
  std::erase_if(line, [](char letter) { return letter == '\t' || letter == '\r'; });
  return runtime::with_plain_spaces(line) == line ? "" : ". It has a no-break or other unusual space in it";
}

// `before` is what OpenSSL has read when it comes to this file, and grows by the file's text.
std::string describe_within(const std::string& path, std::string& before, int depth) {
  const std::string text = runtime::text_of_file(path);
  try {
    const runtime::ConfigurationFile parsed(before + text);
    before += text + "\n";
    return {};
  } catch (const runtime::SyntaxError& error) {
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
      return path + ": it is in UTF-16, and must be in UTF-8";
    std::string_view read = std::string_view(text).substr(0, error.bytes_read - before.size());
    if (read.ends_with('\n')) read.remove_suffix(1);
    const std::size_t start = read.rfind('\n') + 1;
    const std::string line(read.substr(start));
    before += read.substr(0, start);
    for (const std::string& included :
         depth < kDeepestInclusion ? included_by(line, before) : std::vector<std::string>()) {
      if (std::string found = describe_within(included, before, depth + 1); !found.empty()) return found;
    }
    return path + ", line " + std::to_string(std::ranges::count(read, '\n') + 1) + ": " + error.what() + " in \"" +
           runtime::printable(runtime::trimmed(line).substr(0, kLongestQuotation)) + "\"" + hidden_cause(line);
  }
}

}  // namespace

std::string describe_syntax_error(const std::string& path) {
  std::string before;
  std::string description = describe_within(path, before, 0);
  ERR_clear_error();
  return description;
}

}  // namespace convoy::tools
