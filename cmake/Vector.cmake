# Decides on Convoy's own CPU code, and finds Intel's crypto_mb, which speeds up its RSA on AVX-512 IFMA. Sets
# CONVOY_HAS_VECTOR and CONVOY_HAS_CRYPTO_MB, and makes the target crypto_mb.

option(CONVOY_VECTOR "Use Convoy's own CPU code for P-256 and RSA" ON)
option(CONVOY_CRYPTO_MB "Link Intel's crypto_mb, if it is found" ON)
set(CONVOY_HAS_VECTOR ${CONVOY_VECTOR})
set(CONVOY_HAS_CRYPTO_MB OFF)

# convoy_compile_for(words|avx2|ifma FILE...)
# Compiles arithmetic for one instruction set of core/base/instruction_set.h. Unoptimised or sanitized, its frames would
# not fit an ASYNC job's stack. Such a file must define nothing that another file could share, so all its code is a
# template over its own lanes. On other processors than x86-64 it must compile to nothing.
function(convoy_compile_for set)
  set(options -O2 -fno-sanitize=all)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" AND NOT set STREQUAL words)
    list(APPEND options -mavx2 -mbmi2)
    if(set STREQUAL ifma)
      list(APPEND options -mavx512f -mavx512vl -mavx512dq -mavx512bw -mavx512ifma)
    endif()
  endif()
  set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS ${options})
  # GCC 12 crashes if it is given headers that were precompiled with other options.
  set_source_files_properties(${ARGN} PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Unoptimised or sanitized, the multiplier's frames would not fit an ASYNC job's stack. Sanitizers see the same template
# in its tests.
set_source_files_properties(core/rsa/cpu/avx2.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all" SKIP_PRECOMPILE_HEADERS ON)

if(NOT CONVOY_VECTOR)
  set_source_files_properties(core/algorithms.cpp PROPERTIES COMPILE_DEFINITIONS CONVOY_NO_VECTOR)
  message(STATUS "Convoy: building without vector code, since CONVOY_VECTOR is off")
elseif(CONVOY_CRYPTO_MB AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  # The static library, so that the module needs nothing more at run time.
  find_library(CONVOY_CRYPTO_MB_LIBRARY libcrypto_mb.a HINTS ${CONVOY_DEPS}/venv/lib)
  find_path(CONVOY_CRYPTO_MB_INCLUDE crypto_mb/exp.h HINTS ${CONVOY_DEPS}/venv/include PATH_SUFFIXES aggregator)
  if(CONVOY_CRYPTO_MB_LIBRARY AND CONVOY_CRYPTO_MB_INCLUDE)
    set(CONVOY_HAS_CRYPTO_MB ON)
    add_library(crypto_mb STATIC IMPORTED)
    set_target_properties(crypto_mb PROPERTIES IMPORTED_LOCATION ${CONVOY_CRYPTO_MB_LIBRARY}
                          INTERFACE_INCLUDE_DIRECTORIES ${CONVOY_CRYPTO_MB_INCLUDE}
                          INTERFACE_LINK_LIBRARIES OpenSSL::Crypto)
    set_source_files_properties(core/rsa/cpu/ifma.cpp PROPERTIES COMPILE_DEFINITIONS CONVOY_HAS_CRYPTO_MB)
    message(STATUS "Convoy: building RSA for AVX-512 IFMA with ${CONVOY_CRYPTO_MB_LIBRARY}")
  else()
    message(STATUS "Convoy: building without RSA for AVX-512 IFMA, since crypto_mb was not found (scripts/setup installs it)")
  endif()
endif()
