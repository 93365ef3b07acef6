# Builds the examples into build/examples.

foreach(name threads async_jobs)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE OpenSSL::Crypto Threads::Threads)
endforeach()

add_executable(batch batch.c)
target_link_libraries(batch PRIVATE convoy)

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
add_executable(roadside roadside/main.cpp roadside/recording.cpp roadside/traffic.cpp roadside/unit.cpp)
target_include_directories(roadside PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(roadside PRIVATE convoy CLI11::CLI11 nlohmann_json::nlohmann_json)
# These run once, and take longer to optimise than to run.
set_source_files_properties(roadside/main.cpp roadside/recording.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(rapid_auth rapid_auth.cpp)
target_link_libraries(rapid_auth PRIVATE convoy CLI11::CLI11)
target_compile_options(rapid_auth PRIVATE -O0)
