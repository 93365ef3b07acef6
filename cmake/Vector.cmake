# Finds Intel's crypto_mb for the vector back end. Sets CONVOY_HAS_VECTOR, and makes the target crypto_mb.

option(CONVOY_VECTOR "Build the vector back end, if crypto_mb is found" ON)
set(CONVOY_HAS_VECTOR OFF)

if(NOT CONVOY_VECTOR)
  message(STATUS "Convoy: building without vector lanes, since CONVOY_VECTOR is off")
elseif(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  message(STATUS "Convoy: building without vector lanes, since they need x86-64")
else()
  # The static library, so that the module needs nothing more at run time.
  find_library(CONVOY_CRYPTO_MB_LIBRARY libcrypto_mb.a HINTS ${CONVOY_DEPS}/venv/lib)
  find_path(CONVOY_CRYPTO_MB_INCLUDE crypto_mb/exp.h HINTS ${CONVOY_DEPS}/venv/include PATH_SUFFIXES aggregator)
  if(CONVOY_CRYPTO_MB_LIBRARY AND CONVOY_CRYPTO_MB_INCLUDE)
    set(CONVOY_HAS_VECTOR ON)
    add_library(crypto_mb STATIC IMPORTED)
    set_target_properties(crypto_mb PROPERTIES IMPORTED_LOCATION ${CONVOY_CRYPTO_MB_LIBRARY}
                          INTERFACE_INCLUDE_DIRECTORIES ${CONVOY_CRYPTO_MB_INCLUDE}
                          INTERFACE_LINK_LIBRARIES OpenSSL::Crypto)
    message(STATUS "Convoy: building vector lanes with ${CONVOY_CRYPTO_MB_LIBRARY}")
  else()
    message(STATUS "Convoy: building without vector lanes, since crypto_mb was not found (scripts/setup installs it)")
  endif()
endif()
