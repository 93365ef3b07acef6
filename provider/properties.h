// OpenSSL's property strings, such as "provider=default,fips=yes", between Convoy and the provider that it stands in
// for.
#pragma once

#include <string>
#include <string_view>

namespace convoy::provider {

// The definition for our stand-in of an algorithm that has this one. It never claims `fips`.
std::string definition_for_convoy(std::string_view definition);

// The query to give the default provider, which fetches its digests with it. One that requires Convoy requires it.
std::string query_for_default(std::string_view query);

}  // namespace convoy::provider
