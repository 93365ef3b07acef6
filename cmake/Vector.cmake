# Decides on Convoy's own CPU code, and finds Intel's crypto_mb, with which `convoy bench` compares it. Sets
# CONVOY_HAS_VECTOR and CONVOY_HAS_CRYPTO_MB, and makes the target crypto_mb.

option(CONVOY_VECTOR "Use Convoy's own CPU code for P-256 and RSA" ON)
option(CONVOY_CRYPTO_MB "Compare with Intel's crypto_mb in `convoy bench`, if it is found" ON)
set(CONVOY_HAS_VECTOR ${CONVOY_VECTOR})
set(CONVOY_HAS_CRYPTO_MB OFF)

# convoy_compile_arithmetic(FILE...)
# Unoptimised or sanitized, such a file's frames would not fit an ASYNC job's stack. It marks for itself, with
# core/base/target_region.h, any part that needs more than x86-64.
function(convoy_compile_arithmetic)
  set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS -O2 -fno-sanitize=all)
  # GCC 12 crashes if it is given headers that were precompiled with other options.
  set_source_files_properties(${ARGN} PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

convoy_compile_arithmetic(core/rsa/cpu/avx2.cpp core/rsa/cpu/ifma.cpp)

if(NOT CONVOY_VECTOR)
  set_source_files_properties(core/algorithms.cpp PROPERTIES COMPILE_DEFINITIONS CONVOY_NO_VECTOR)
  message(STATUS "Convoy: building without vector code, since CONVOY_VECTOR is off")
elseif(CONVOY_CRYPTO_MB AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  # The static library, so that the command needs nothing more at run time.
  find_library(CONVOY_CRYPTO_MB_LIBRARY libcrypto_mb.a HINTS ${CONVOY_DEPS}/venv/lib)
  find_path(CONVOY_CRYPTO_MB_INCLUDE crypto_mb/exp.h HINTS ${CONVOY_DEPS}/venv/include PATH_SUFFIXES aggregator)
  if(CONVOY_CRYPTO_MB_LIBRARY AND CONVOY_CRYPTO_MB_INCLUDE)
    set(CONVOY_HAS_CRYPTO_MB ON)
    add_library(crypto_mb STATIC IMPORTED)
    set_target_properties(crypto_mb PROPERTIES IMPORTED_LOCATION ${CONVOY_CRYPTO_MB_LIBRARY}
                          INTERFACE_INCLUDE_DIRECTORIES ${CONVOY_CRYPTO_MB_INCLUDE}
                          INTERFACE_LINK_LIBRARIES OpenSSL::Crypto)
  else()
    message(STATUS "Convoy: building `convoy bench` without its peer crypto_mb, which was not found (scripts/setup installs it)")
  endif()
endif()
