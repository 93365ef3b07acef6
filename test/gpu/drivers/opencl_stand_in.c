// An OpenCL driver that lists one device and can run nothing. The words in the name of its file say how it behaves:
//   nvidia  the device is NVIDIA's, of compute capability 9.0, or 6.1 with `old`
//   cpu     the device is a CPU
//   legacy  the device has only OpenCL C 1.1
//   broken  the device cannot be described
//   slow    listing takes a while, and the driver's exit handler aborts if it runs before that is over
// The device is named after the file. Loading the driver makes a file of the same name with ".started" at its end.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct object {
  const cl_icd_dispatch* dispatch;
};

static const cl_icd_dispatch dispatch;
static struct object the_platform = {&dispatch}, the_device = {&dispatch};
static const char* own_name;
static atomic_bool has_listed;

static int is(const char* word) { return strstr(own_name, word) != NULL; }

static void tear_down(void) {
  if (!has_listed) abort();
}

__attribute__((constructor)) static void start(void) {
  Dl_info library;
  dladdr(&the_platform, &library);
  own_name = strrchr(library.dli_fname, '/') + 1;
  if (is("slow")) atexit(tear_down);
  char path[4096];
  snprintf(path, sizeof path, "%s.started", library.dli_fname);
  FILE* mark = fopen(path, "w");
  if (mark) fclose(mark);
}

static cl_int give(const void* value, size_t size, size_t room, void* out, size_t* size_out) {
  if (out && room < size) return CL_INVALID_VALUE;
  if (out) memcpy(out, value, size);
  if (size_out) *size_out = size;
  return CL_SUCCESS;
}

static cl_int list_platforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  if (room > 0 && platforms) *platforms = (cl_platform_id)&the_platform;
  if (count) *count = 1;
  return CL_SUCCESS;
}

static cl_int describe_platform(cl_platform_id platform, cl_platform_info what, size_t room, void* out, size_t* size) {
  (void)platform;
  const char* text = what == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd"
                     : what == CL_PLATFORM_VERSION  ? "OpenCL 1.2 "
                                                    : own_name;
  return give(text, strlen(text) + 1, room, out, size);
}

static cl_int list_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
                           cl_uint* count) {
  (void)platform;
  if (is("slow") && !has_listed) usleep(200000);
  has_listed = 1;
  if (count) *count = type & (is("cpu") ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU) ? 1 : 0;
  if (room > 0 && devices) *devices = (cl_device_id)&the_device;
  return CL_SUCCESS;
}

static cl_int describe_device(cl_device_id device, cl_device_info what, size_t room, void* out, size_t* size) {
  (void)device;
  if (is("broken")) return CL_INVALID_DEVICE;
  if (what == CL_DEVICE_NAME) return give(own_name, strlen(own_name) + 1, room, out, size);
  const char* language = is("legacy") ? "OpenCL C 1.1 " : "OpenCL C 1.2 ";
  if (what == CL_DEVICE_OPENCL_C_VERSION) return give(language, strlen(language) + 1, room, out, size);
  const cl_device_type type = is("cpu") ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU;
  if (what == CL_DEVICE_TYPE) return give(&type, sizeof type, room, out, size);
  cl_ulong number = 1;  // Whatever else is asked. A narrower answer is its first bytes.
  if (what == CL_DEVICE_VENDOR_ID) number = is("nvidia") ? 0x10DE : 0x1002;
  if (what == CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) number = is("old") ? 6 : 9;
  if (what == CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV) number = is("old") ? 1 : 0;
  return give(&number, room < sizeof number ? room : sizeof number, room, out, size);
}

static const cl_icd_dispatch dispatch = {
    .clGetPlatformInfo = describe_platform, .clGetDeviceIDs = list_devices, .clGetDeviceInfo = describe_device};

void* clGetExtensionFunctionAddress(const char* name) {
  if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0) return (void*)list_platforms;
  return strcmp(name, "clGetPlatformInfo") == 0 ? (void*)describe_platform : NULL;
}
