// The OpenCL functions that the runner calls, found at run time.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "gpu/shared_library.h"

namespace convoy::gpu::opencl {

struct Loader {
  SharedLibrary library;

// NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration.
#define CONVOY_OPENCL_FUNCTION(name) decltype(::name)* name = library.function<decltype(::name)>(#name)
  // NOLINTEND(bugprone-macro-parentheses)
  CONVOY_OPENCL_FUNCTION(clGetPlatformIDs);
  CONVOY_OPENCL_FUNCTION(clGetDeviceIDs);
  CONVOY_OPENCL_FUNCTION(clGetPlatformInfo);
  CONVOY_OPENCL_FUNCTION(clGetDeviceInfo);
  CONVOY_OPENCL_FUNCTION(clCreateContext);
  CONVOY_OPENCL_FUNCTION(clReleaseContext);
  CONVOY_OPENCL_FUNCTION(clCreateCommandQueue);
  CONVOY_OPENCL_FUNCTION(clReleaseCommandQueue);
  CONVOY_OPENCL_FUNCTION(clCreateBuffer);
  CONVOY_OPENCL_FUNCTION(clReleaseMemObject);
  CONVOY_OPENCL_FUNCTION(clCreateProgramWithSource);
  CONVOY_OPENCL_FUNCTION(clBuildProgram);
  CONVOY_OPENCL_FUNCTION(clGetProgramBuildInfo);
  CONVOY_OPENCL_FUNCTION(clReleaseProgram);
  CONVOY_OPENCL_FUNCTION(clCreateKernel);
  CONVOY_OPENCL_FUNCTION(clGetKernelInfo);
  CONVOY_OPENCL_FUNCTION(clGetKernelArgInfo);
  CONVOY_OPENCL_FUNCTION(clGetKernelWorkGroupInfo);
  CONVOY_OPENCL_FUNCTION(clSetKernelArg);
  CONVOY_OPENCL_FUNCTION(clReleaseKernel);
  CONVOY_OPENCL_FUNCTION(clEnqueueMapBuffer);
  CONVOY_OPENCL_FUNCTION(clEnqueueUnmapMemObject);
  CONVOY_OPENCL_FUNCTION(clEnqueueWriteBuffer);
  CONVOY_OPENCL_FUNCTION(clEnqueueReadBuffer);
  CONVOY_OPENCL_FUNCTION(clEnqueueFillBuffer);
  CONVOY_OPENCL_FUNCTION(clEnqueueNDRangeKernel);
  CONVOY_OPENCL_FUNCTION(clGetEventInfo);
  CONVOY_OPENCL_FUNCTION(clGetEventProfilingInfo);
  CONVOY_OPENCL_FUNCTION(clReleaseEvent);
  CONVOY_OPENCL_FUNCTION(clFlush);
  CONVOY_OPENCL_FUNCTION(clFinish);
#undef CONVOY_OPENCL_FUNCTION
};

inline void check(cl_int status, const char* doing) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(status) + " while " + doing);
}

template <class Handle>
using Held = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

// Calls a function whose last parameter is for its status, and takes ownership of what it returns.
template <class Handle, class Create, class... Arguments>
Held<Handle> create(const char* doing, cl_int (*release)(Handle), Create* function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Held<Handle> held(function(arguments..., &status), release);
  check(status, doing);
  return held;
}

}  // namespace convoy::gpu::opencl
