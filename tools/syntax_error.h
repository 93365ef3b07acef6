// Finds the line that OpenSSL cannot parse. Its own error counts lines through all included files, and names none.
#pragma once

#include <string>

namespace convoy::tools {

// The file and the line, what is wrong there, and the line's text. Empty if `path` and all that it includes parse.
std::string describe_syntax_error(const std::string& path);

}  // namespace convoy::tools
