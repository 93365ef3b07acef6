# Finds Google's Highway, whose headers put P-256 on AVX2 lanes. Without them, only its 64-bit code is built.

# Unoptimised, the arithmetic's frames would not fit an ASYNC job's stack. Gathering the words of a number into a
# vector, just after they were stored one by one, stalls the processor. GCC 12 crashes if it is given headers that
# were precompiled at another level.
set_source_files_properties(core/p256/cpu/avx2_curve.cpp core/p256/cpu/word_curve.cpp core/p256/cpu/numbers.cpp
                            PROPERTIES COMPILE_OPTIONS "-O2;-fno-tree-slp-vectorize" SKIP_PRECOMPILE_HEADERS ON)
# Under UBSan these two take minutes to compile. A test proves their bounds.
set_property(SOURCE core/p256/cpu/avx2_curve.cpp core/p256/cpu/word_curve.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=undefined)

if(CONVOY_VECTOR AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  find_path(CONVOY_HIGHWAY_INCLUDE hwy/highway.h)
  if(CONVOY_HIGHWAY_INCLUDE)
    set_source_files_properties(core/p256/cpu/avx2_curve.cpp PROPERTIES COMPILE_DEFINITIONS CONVOY_HAS_HIGHWAY)
    # Last, since it may be the system's own folder, whose place in the order matters.
    set_property(SOURCE core/p256/cpu/avx2_curve.cpp APPEND PROPERTY COMPILE_OPTIONS -idirafter${CONVOY_HIGHWAY_INCLUDE})
  else()
    set(CONVOY_LACKS_HIGHWAY ON)
    message(WARNING "Convoy: P-256 will be far slower without AVX2, since Highway was not found (install libhwy-dev)")
  endif()
endif()
