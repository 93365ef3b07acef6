#include "gpu/opencl/installed.h"

#include <dirent.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace convoy::gpu {
namespace {

// The starts of libraries' names. Intel's driver for GPUs is another library, libigdrcl. PoCL can be built to drive
// GPUs too, and is then reached by naming the back end.
constexpr std::array<std::string_view, 3> kCpuDrivers = {"libpocl", "libintelocl", "liboclgrind"};
constexpr std::string_view kNvidiaDriver = "libnvidia-opencl";

std::string variable(const char* name) {
  const char* value = secure_getenv(name);
  return value ? value : "";
}

// An ICD file holds a library's name or path. One that cannot be read gives an empty name, which is not a known one.
std::string library_named_in(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  std::array<char, 1024> line{};
  if (!file || !std::fgets(line.data(), line.size(), file.get())) return "";
  return {line.data(), std::strcspn(line.data(), "\r\n")};
}

void add_folder(const std::string& path, std::vector<std::string>& libraries) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  if (!folder) return libraries.push_back("");
  while (const dirent* entry = readdir(folder.get())) {
    if (std::string_view(entry->d_name).ends_with(".icd")) {
      libraries.push_back(library_named_in(path + "/" + entry->d_name));
    }
  }
}

// All that Khronos's loader or ocl-icd would load. Only the second reads OPENCL_VENDOR_PATH.
std::vector<std::string> driver_libraries() {
  std::vector<std::string> libraries;
  const std::string named = variable("OCL_ICD_FILENAMES");
  for (std::size_t start = 0, end = 0; start < named.size(); start = end + 1) {
    end = std::min(named.find(':', start), named.size());
    libraries.push_back(named.substr(start, end - start));
  }
  const std::string vendors = variable("OCL_ICD_VENDORS");
  add_folder(vendors.empty() ? "/etc/OpenCL/vendors" : vendors, libraries);
  if (const std::string path = variable("OPENCL_VENDOR_PATH"); vendors.empty() && !path.empty()) {
    add_folder(path, libraries);
  }
  return libraries;
}

}  // namespace

InstalledOpenCl installed_opencl() {
  const std::vector<std::string> libraries = driver_libraries();
  InstalledOpenCl installed{libraries.empty(), libraries.empty()};
  std::vector<std::string> others;
  bool has_cpu_driver = false;
  for (const std::string& path : libraries) {
    const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
    if (std::ranges::any_of(kCpuDrivers, [&](std::string_view known) { return name.starts_with(known); })) {
      has_cpu_driver = true;
      continue;
    }
    installed.may_serve_nvidia = true;
    installed.may_serve_others = installed.may_serve_others || !name.starts_with(kNvidiaDriver);
    if (std::ranges::count(others, path) == 0) others.push_back(path);
  }
  if (has_cpu_driver && std::ranges::count(others, "") == 0) installed.beside_cpu_drivers = std::move(others);
  return installed;
}

}  // namespace convoy::gpu
