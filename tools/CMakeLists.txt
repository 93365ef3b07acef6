find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# `convoy serve` is an archive of its own, which tests run without the rest of the command.
add_library(convoy_serve STATIC serve.cpp)
target_link_libraries(convoy_serve PUBLIC convoy_provider)

file(GLOB command_sources CONFIGURE_DEPENDS *.cpp doctor/*.cpp run/*.cpp stats/*.cpp)
list(FILTER command_sources EXCLUDE REGEX "/serve\\.cpp$")
file(GLOB_RECURSE bench_sources CONFIGURE_DEPENDS bench/*.cpp)
add_executable(convoy_command ${command_sources} ${bench_sources})
# The shared library comes first, so that convoy_* are its functions and not the archive's.
target_link_libraries(convoy_command PRIVATE convoy convoy_serve OpenSSL::SSL CLI11::CLI11 nlohmann_json::nlohmann_json
                      $<TARGET_NAME_IF_EXISTS:crypto_mb>)
target_compile_definitions(convoy_command PRIVATE OPENSSL_NO_DEPRECATED OPENSSL_NO_FILENAMES
                           CONVOY_HAS_CRYPTO_MB=$<BOOL:${CONVOY_HAS_CRYPTO_MB}>)
set_target_properties(convoy_command PROPERTIES OUTPUT_NAME convoy RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      UNITY_BUILD ${CONVOY_UNITY} UNITY_BUILD_MODE GROUP)

# Compiled for a quick build: only the benchmarks have loops that matter.
set_source_files_properties(${command_sources} PROPERTIES UNITY_GROUP command)
set_source_files_properties(${bench_sources} PROPERTIES UNITY_GROUP bench)
set_source_files_properties(main.cpp json.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)
target_compile_options(convoy_command PRIVATE -O1)
