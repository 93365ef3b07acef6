/* Lets one kernel source compile as CUDA, as OpenCL C 1.2 and on the host (C or C++, WebAssembly included). */
#pragma once

#if defined(__OPENCL_VERSION__)

typedef uchar u8;
typedef uint u32;
typedef ulong u64;
typedef int s32;
typedef long s64;
/* gpu/opencl/opencl.cpp defines the two attributes, to suit the driver. */
#define KERNEL_FN static KERNEL_INLINING
#define KERNEL_CALLED_FN static KERNEL_CALLING
#define KERNEL_ENTRY __kernel void
#define KERNEL_RESIDENT_THREADS(count)
#define KERNEL_GLOBAL __global
#define KERNEL_LOCAL __local
#define KERNEL_CONSTANT __constant
#define KERNEL_UNROLL _Pragma("unroll")
#define KERNEL_NO_UNROLL _Pragma("unroll 1")
/* KERNEL_NO_UNROLL for a do-while loop. Mesa's compiler aborts the process on any pragma before one. */
#define KERNEL_NO_UNROLL_DO
#define KERNEL_THREAD_INDEX ((u32)get_global_id(0))

#else

#include <stdbool.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;
#define KERNEL_GLOBAL

#if defined(__CUDACC__)
#define KERNEL_FN static __device__ __forceinline__
/* For a large function with many callers: one copy spares the instruction cache, and the compiler's time. */
#define KERNEL_CALLED_FN [[maybe_unused]] static __device__ __noinline__
#define KERNEL_ENTRY extern "C" __global__ void
/* After KERNEL_ENTRY: limits the registers so that this many threads fit a multiprocessor. No group may be larger. */
#define KERNEL_RESIDENT_THREADS(count) __launch_bounds__(count)
#define KERNEL_CONSTANT static __device__ const
#define KERNEL_UNROLL _Pragma("unroll")
#define KERNEL_NO_UNROLL _Pragma("unroll 1")
#define KERNEL_NO_UNROLL_DO _Pragma("unroll 1")
#define KERNEL_THREAD_INDEX (blockIdx.x * blockDim.x + threadIdx.x)
#else
#define KERNEL_FN static inline
#define KERNEL_CALLED_FN static inline
#define KERNEL_RESIDENT_THREADS(count)
#define KERNEL_CONSTANT static const
#define KERNEL_UNROLL _Pragma("GCC unroll 16")
#define KERNEL_NO_UNROLL
#define KERNEL_NO_UNROLL_DO
#endif

#endif
