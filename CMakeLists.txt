cmake_minimum_required(VERSION 3.25)
project(Convoy VERSION 1.1.0 DESCRIPTION "An OpenSSL provider that speeds up ECDSA P-256 and RSA" LANGUAGES C CXX)

option(CONVOY_WERROR "Treat warnings as errors" OFF)
option(CONVOY_TESTS "Build the tests" ON)
option(CONVOY_NEEDS_EVERY_TEST "Fail if a tool that some test needs is missing" OFF)
option(CONVOY_UNITY "Compile many sources as one file, which is quicker" ON)
set(CONVOY_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
                    $<$<BOOL:${CONVOY_WERROR}>:-Werror>)
if(CONVOY_SANITIZE)
  add_compile_options(-fsanitize=${CONVOY_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1 -O1)
  add_link_options(-fsanitize=${CONVOY_SANITIZE})
endif()

# scripts/setup puts here the tools and libraries that the distribution lacks.
set(CONVOY_DEPS ${PROJECT_SOURCE_DIR}/.deps CACHE PATH "Where scripts/setup installs")
file(GLOB CONVOY_NVIDIA_TOOLS ${CONVOY_DEPS}/venv/lib/python3*/site-packages/nvidia/cu13/bin)

if(SKBUILD)
  include(bindings/python/Requirements.cmake)
endif()
find_package(OpenSSL 3.0 REQUIRED)
find_package(Threads REQUIRED)
include(cmake/Hardening.cmake)
include(cmake/Kernels.cmake)
include(cmake/Precompiled.cmake)
include(cmake/Unity.cmake)
include(cmake/Vector.cmake)
include(cmake/P256.cmake)

# All that lies below the runtime. Tests link it directly.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS core/*.cpp gpu/*.cpp)
add_library(convoy_core STATIC ${core_sources})
target_include_directories(convoy_core PUBLIC ${PROJECT_SOURCE_DIR} include)
target_compile_definitions(convoy_core PRIVATE OPENSSL_NO_DEPRECATED)
target_link_libraries(convoy_core PUBLIC OpenSSL::Crypto Threads::Threads ${CMAKE_DL_LIBS})
# Errors name their source file, which should not give away where it was built.
target_compile_options(convoy_core PRIVATE -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
set_target_properties(convoy_core PROPERTIES CXX_VISIBILITY_PRESET hidden)
convoy_precompile(product_headers)
convoy_use_precompiled(product_headers convoy_core)
# The routing simulation replaces system.cpp. The folders called cpu/ bound and wipe their stacks, so they must not be
# inlined across files.
convoy_unite(convoy_core core/engine core/engine/offload
             core/estate core/p256 core/rapid_auth core/rsa core/service core/service/server
             gpu/cuda gpu/opencl APART core/engine/system.cpp)

file(GLOB kernel_lists CONFIGURE_DEPENDS gpu/kernels/*/modules.cmake)
foreach(kernel_list IN LISTS kernel_lists)
  include(${kernel_list})
endforeach()
convoy_embed_kernel_modules(convoy_core)

include(cmake/Module.cmake)
convoy_harden(product_headers convoy_core convoy_objects convoy)
add_subdirectory(bindings/python)
if(SKBUILD)  # A wheel needs nothing more.
  return()
endif()

add_subdirectory(bindings/wasm wasm)
add_subdirectory(tools)
convoy_harden(convoy_serve convoy_command)
target_link_options(convoy_command PRIVATE -pie)
add_subdirectory(examples)
include(cmake/Install.cmake)

if(CONVOY_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
