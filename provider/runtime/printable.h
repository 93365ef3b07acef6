// Makes text from outside safe to put into a report.
#pragma once

#include <string>
#include <string_view>

namespace convoy::runtime {

// Control characters, and bytes that are not UTF-8, become U+FFFD.
std::string printable(std::string_view text);

// The same within double quotes, as JSON and Prometheus both read it.
std::string in_quotes(std::string_view text);

}  // namespace convoy::runtime
