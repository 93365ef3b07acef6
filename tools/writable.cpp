#include "tools/writable.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>

namespace convoy::tools {
namespace {

// Root passes every test of permission, even where nothing can be made.
int error_in_making_a_file_in(const std::filesystem::path& folder) {
  std::string path = folder / ".convoy-XXXXXX";
  const int file = mkstemp(path.data());
  if (file < 0) return errno;
  close(file);
  unlink(path.c_str());
  return 0;
}

}  // namespace

int error_in_appending_to(const std::filesystem::path& file) {
  std::error_code absent;
  if (is_directory(file, absent)) return EISDIR;
  if (!exists(file, absent)) return error_in_making_a_file_in(file.parent_path());
  return access(file.c_str(), W_OK) == 0 ? 0 : errno;
}

int error_in_filling(std::filesystem::path folder) {
  std::error_code absent;
  while (!exists(folder, absent) && folder.has_relative_path()) folder = folder.parent_path();
  return error_in_making_a_file_in(folder);
}

}  // namespace convoy::tools
