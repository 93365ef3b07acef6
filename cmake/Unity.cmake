# Compiles each of some folders as one file. That is quicker, and the slow tests build the library seven times.

# convoy_unite(TARGET FOLDER... [APART file...])
# The target's other sources stay as they are, and so do those with options of their own.
function(convoy_unite target)
  cmake_parse_arguments(arg "" "" APART ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CONVOY_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(folder IN LISTS arg_UNPARSED_ARGUMENTS)
    file(GLOB sources ${folder}/*.cpp)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_source_files_properties(${arg_APART} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
