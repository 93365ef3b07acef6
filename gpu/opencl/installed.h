// Tells from the names of the installed OpenCL drivers whose GPUs they could serve. Asking the loader would start them
// all, and a driver for CPUs then takes threads, signal handlers and tens of megabytes for nothing.
#pragma once

#include <string>
#include <vector>

namespace convoy::gpu {

// A driver whose name is not known may serve anything, and so may a loader for which no driver is named.
struct InstalledOpenCl {
  bool may_serve_nvidia = false;
  bool may_serve_others = false;

  // The other drivers' libraries, if one for CPUs is among them and all their names could be read.
  std::vector<std::string> beside_cpu_drivers;
};

InstalledOpenCl installed_opencl();

}  // namespace convoy::gpu
