// Marks the part of a file that is compiled for one of the sets in instruction_set.h.
//
// The rest of the file is compiled for any x86-64. The linker keeps one copy of each inline function, so a function
// that other files share must not be defined in a region: include its header before the region begins. A region holds
// only templates over its own lanes.
#pragma once

#define CONVOY_PRAGMA(words) _Pragma(#words)

#ifdef __clang__
#define CONVOY_BEGIN_REGION(features) \
  CONVOY_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define CONVOY_END_REGION CONVOY_PRAGMA(clang attribute pop)
#else
#define CONVOY_BEGIN_REGION(features) CONVOY_PRAGMA(GCC push_options) CONVOY_PRAGMA(GCC target(features))
#define CONVOY_END_REGION CONVOY_PRAGMA(GCC pop_options)
#endif

#define CONVOY_BEGIN_AVX2 CONVOY_BEGIN_REGION("avx2,bmi2")
#define CONVOY_BEGIN_IFMA CONVOY_BEGIN_REGION("avx2,bmi2,avx512f,avx512vl,avx512dq,avx512bw,avx512ifma")
