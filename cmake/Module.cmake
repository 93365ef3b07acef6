# Builds the module: the provider, the C API and the runtime that they share.

file(GLOB_RECURSE provider_sources CONFIGURE_DEPENDS provider/*.cpp)

add_library(convoy_objects OBJECT ${provider_sources})
target_link_libraries(convoy_objects PUBLIC convoy_core)
convoy_use_precompiled(product_headers convoy_objects)
set_target_properties(convoy_objects PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_compile_definitions(convoy_objects PRIVATE OPENSSL_NO_DEPRECATED CONVOY_VERSION="${PROJECT_VERSION}")
target_compile_options(convoy_objects PRIVATE -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
set(back_ends "OpenCL$<$<BOOL:${CONVOY_HAS_CUDA}>:, CUDA>$<$<BOOL:${CONVOY_HAS_VECTOR}>:, vector lanes>")
set_source_files_properties(provider/entry.cpp PROPERTIES COMPILE_DEFINITIONS
                            "CONVOY_BUILD_INFO=\"${PROJECT_VERSION} with ${back_ends}\"")

# The provider as an archive, from which the command and unit tests take single parts. Its sources are compiled one by
# one, so that a program does not get its own convoy_* functions with a part.
add_library(convoy_provider STATIC $<TARGET_OBJECTS:convoy_objects>)
target_link_libraries(convoy_provider PUBLIC convoy_core)

# One file is both the provider and the C API's library, so that a process has one engine. It is never unloaded,
# because its threads and exit handlers outlive any one library context.
add_library(convoy SHARED)
target_link_libraries(convoy PRIVATE convoy_objects)
target_include_directories(convoy INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(convoy INTERFACE OpenSSL::Crypto)
target_link_options(convoy PRIVATE LINKER:-z,nodelete LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
# Every program on the host loads it, and pays for each page that it has to relocate.
target_link_options(convoy PRIVATE LINKER:--gc-sections LINKER:--as-needed)
set_target_properties(convoy PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)

# The module has a C++ runtime of its own, which provider/api/static_tls.cpp explains. The unwinder stays shared, since glibc
# cancels threads with that one. Sanitizers must intercept the shared runtime.
include(CheckLinkerFlag)
if(NOT CONVOY_SANITIZE)
  check_linker_flag(CXX -static-libstdc++ CONVOY_HAS_STATIC_RUNTIME)
  if(CONVOY_HAS_STATIC_RUNTIME)
    target_link_options(convoy PRIVATE -static-libstdc++)
  else()
    message(WARNING "Convoy: a shortage of memory may end a C program, since libstdc++.a was not found")
  endif()
endif()

file(CREATE_LINK libconvoy.so.${PROJECT_VERSION_MAJOR} ${PROJECT_BINARY_DIR}/convoy.so SYMBOLIC)

set(MODULE ${PROJECT_BINARY_DIR}/convoy.so)
configure_file(${PROJECT_SOURCE_DIR}/cmake/convoy.cnf.in ${PROJECT_BINARY_DIR}/convoy.cnf @ONLY)
