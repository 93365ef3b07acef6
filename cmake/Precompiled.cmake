# Precompiled headers, since half of the build would otherwise go on reading the same ones again. A file that is
# compiled with other options simply reads them as usual.
set(CMAKE_PCH_WARN_INVALID OFF)

# convoy_precompile(NAME HEADER...): precompiles the usual headers and these, under this directory's options.
function(convoy_precompile name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_precompile_headers(${name} PRIVATE <algorithm> <array> <atomic> <condition_variable> <deque> <functional> <list>
                            <map> <memory> <mutex> <optional> <span> <stdexcept> <string> <thread> <vector> ${ARGN})
endfunction()

# convoy_use_precompiled(NAME TARGET...)
function(convoy_use_precompiled name)
  foreach(target IN LISTS ARGN)
    target_precompile_headers(${target} REUSE_FROM ${name})
    target_compile_options(${target} PRIVATE -fPIC)  # As the headers were compiled.
  endforeach()
endfunction()
