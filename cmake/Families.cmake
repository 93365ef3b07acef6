# Lists the algorithms of a layer from its folders, so that a new one joins without an edit to any list.

set(CONVOY_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)

# convoy_list_families(FOLDER PART)
# Each FOLDER/NAME/PART.h declares a function NAME_PART in the layer's namespace. This writes FOLDER/families.h, whose
# kFamilies has them all, in the order of their names.
function(convoy_list_families folder part)
  file(GLOB headers RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*/${part}.h)
  string(REGEX MATCH "^[a-z]+" layer ${folder})
  list(TRANSFORM headers REPLACE "(.+)" "#include \"\\1\"" OUTPUT_VARIABLE includes)
  list(TRANSFORM headers REPLACE "^${folder}/(.+)/${part}\\.h$" "\\1_${part}" OUTPUT_VARIABLE functions)
  if(NOT functions MATCHES "^[a-z][a-z0-9_]*(;[a-z][a-z0-9_]*)*$")
    message(FATAL_ERROR "Convoy: the folders of ${folder}/ need names that can start a C++ function's: ${functions}")
  endif()
  list(JOIN includes "\n" includes)
  list(JOIN functions ", " functions)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/families.h.in ${CONVOY_GENERATED_DIR}/${folder}/families.h @ONLY)
endfunction()

convoy_list_families(workloads family)
convoy_list_families(cpu family)
convoy_list_families(gpu/programs program)
