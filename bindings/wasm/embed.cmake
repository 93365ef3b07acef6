# Run in the build's wasm folder: wraps estate.wasm in instance.mjs.
execute_process(COMMAND base64 --wrap=0 estate.wasm OUTPUT_VARIABLE CODE COMMAND_ERROR_IS_FATAL ANY)
file(READ ${CMAKE_CURRENT_LIST_DIR}/instance.mjs.in template)
string(CONFIGURE "${template}" module @ONLY)
file(WRITE instance.mjs "${module}")
