#include "provider/properties.h"

namespace convoy::provider {
namespace {

// Without spaces and quotes, and in lower case. The host's locale has no say.
std::string plain(std::string_view clause) {
  std::string text;
  for (const char letter : clause) {
    if (letter >= 'A' && letter <= 'Z') {
      text += static_cast<char>(letter - 'A' + 'a');
    } else if (letter > ' ' && letter != '"' && letter != '\'') {
      text += letter;
    }
  }
  return text;
}

template <class Visit>
void for_each_clause(std::string_view text, const Visit& visit) {
  for (std::size_t comma = 0; comma != std::string_view::npos; text.remove_prefix(comma + 1)) {
    comma = text.find(',');
    visit(text.substr(0, comma));
  }
}

}  // namespace

std::string definition_for_convoy(std::string_view definition) {
  std::string ours = "provider=convoy";
  for_each_clause(definition, [&](std::string_view clause) {
    if (!clause.starts_with("provider=") && !clause.starts_with("fips=")) ours.append(",").append(clause);
  });
  return ours;
}

std::string query_for_default(std::string_view query) {
  std::string theirs;
  for_each_clause(query, [&](std::string_view clause) {
    theirs.append(plain(clause) == "provider=convoy" ? "provider=default" : clause).append(",");
  });
  theirs.pop_back();
  return theirs;
}

}  // namespace convoy::provider
