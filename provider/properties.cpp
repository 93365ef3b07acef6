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

// How many clauses of the query an algorithm matches, or -1 if it fails a required one. What it does not define is
// `no`.
int score(std::string_view query, std::string_view provider, std::string_view more_properties = "") {
  int matches = 0;
  bool is_ruled_out = false;
  for_each_clause(query, [&](std::string_view clause) {
    const bool is_optional = clause.starts_with('?');
    const std::size_t equals = clause.find('=');
    if (equals == std::string_view::npos || equals == 0) return;
    const bool is_negated = clause[equals - 1] == '!';
    const std::string_view name = clause.substr(0, equals - is_negated).substr(is_optional);
    std::string_view value = name == "provider" ? provider : "no";
    for_each_clause(more_properties, [&](std::string_view defined) {
      if (defined.substr(0, defined.find('=')) == name) value = defined.substr(defined.find('=') + 1);
    });
    const bool is_met = (value == clause.substr(equals + 1)) != is_negated;
    matches += is_met;
    is_ruled_out = is_ruled_out || !(is_met || is_optional);
  });
  return is_ruled_out ? -1 : matches;
}

}  // namespace

std::string definition_for_convoy(std::string_view definition) {
  // Newer versions try a preferred decoder before all others. But a type-specific structure does not name its type, and
  // DH parameters would be read as an RSA key. So these decoders name no provider, and keep their places.
  const bool is_ambiguous = definition.ends_with("input=der,structure=type-specific");
  std::string ours = is_ambiguous ? "convoy.decoder=yes" : "provider=convoy";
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

void Preference::set_default_properties(std::string_view query) noexcept {
  const auto lead = [&](int ours) { return ours < 0 ? -1 : ours - score(query, "default"); };
  lead_ = lead(score(query, "convoy"));
  yielding_lead_ = lead(score(query, "convoy", kYielding));
  ++changes_;
}

}  // namespace convoy::provider
