// Whether this user could write somewhere. Each gives 0, or else the value of errno, and leaves nothing behind.
#pragma once

#include <filesystem>

namespace convoy::tools {

int error_in_appending_to(const std::filesystem::path& file);

// If the folder is missing, in making it.
int error_in_filling(std::filesystem::path folder);

}  // namespace convoy::tools
