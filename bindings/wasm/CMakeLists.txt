# Builds the ES module into build/wasm, and puts the page that uses it in build/examples/browser.
find_program(CONVOY_CLANG clang)
find_program(CONVOY_WASM_LD wasm-ld)
if(NOT CONVOY_CLANG OR NOT CONVOY_WASM_LD)
  message(STATUS "Convoy: skipping ESTATE for WebAssembly, because it needs clang and wasm-ld")
  return()
endif()

add_custom_command(
  OUTPUT estate.wasm instance.mjs
  COMMAND ${CONVOY_CLANG} --target=wasm32 -O3 -mbulk-memory -ffreestanding -Wall -Wextra
          $<$<BOOL:${CONVOY_WERROR}>:-Werror> -I${PROJECT_SOURCE_DIR} -MD -MF estate.d
          -MT ${CMAKE_CURRENT_BINARY_DIR}/estate.wasm -c ${CMAKE_CURRENT_SOURCE_DIR}/estate.c -o estate.o
  COMMAND ${CONVOY_WASM_LD} --no-entry --strip-all --stack-first -z stack-size=2048 --export=__global_base
          --export=__heap_base estate.o -o estate.wasm
  COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS estate.c embed.cmake instance.mjs.in DEPFILE estate.d VERBATIM COMMAND_EXPAND_LISTS)
add_custom_target(convoy_wasm ALL DEPENDS estate.wasm instance.mjs)

foreach(file estate.mjs estate.d.mts)
  configure_file(${file} ${file} COPYONLY)
endforeach()
foreach(file examples/browser/index.html examples/browser/page.mjs)
  configure_file(${PROJECT_SOURCE_DIR}/${file} ${PROJECT_BINARY_DIR}/${file} COPYONLY)
endforeach()
