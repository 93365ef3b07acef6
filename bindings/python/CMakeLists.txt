# Builds the Python package: for a wheel when pip runs this, and otherwise into build/python, for the tests.

if(NOT SKBUILD)
  set(Python_EXECUTABLE ${CONVOY_DEPS}/venv/bin/python)
  file(GLOB nanobind_ROOT ${CONVOY_DEPS}/venv/lib/python3*/site-packages/nanobind)
  # The interpreter could not load a sanitized or foreign library, or one for another OpenSSL.
  if(NOT CONVOY_TESTS OR NOT nanobind_ROOT OR CONVOY_SANITIZE OR CMAKE_CROSSCOMPILING OR OPENSSL_ROOT_DIR)
    return()
  endif()
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)
set(CONVOY_PYTHON ${Python_EXECUTABLE} PARENT_SCOPE)

set(package ${PROJECT_BINARY_DIR}/python/convoy)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${package})
set(CMAKE_INSTALL_RPATH $ORIGIN)
# Our warnings are not for nanobind's own sources, and no assertion should give away where it was built.
get_directory_property(our_options COMPILE_OPTIONS)
set_property(DIRECTORY PROPERTY COMPILE_OPTIONS -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -ffile-prefix-map=${NB_DIR}=.)

foreach(name openssl library)
  nanobind_add_module(_${name} NB_DOMAIN convoy STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS PROTECT_STACK
                      native/${name}_module.cpp)
  target_include_directories(_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(_${name} PRIVATE ${our_options})
  target_compile_definitions(_${name} PRIVATE OPENSSL_NO_DEPRECATED)
  target_link_libraries(_${name} PRIVATE OpenSSL::Crypto)
endforeach()
target_sources(_openssl PRIVATE native/key_checks.cpp native/key_reader.cpp native/key_text.cpp)
target_link_libraries(_library PRIVATE convoy)

if(SKBUILD)
  # A wheel cannot hold links, so the library's file takes the name that is looked for.
  set_target_properties(convoy PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
  install(TARGETS _openssl _library convoy LIBRARY DESTINATION convoy NAMELINK_SKIP)

  # Of the code that is linked in.
  file(GLOB licence ${NB_DIR}-*.dist-info/licenses/LICENSE)
  install(FILES ${licence} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/nanobind)
else()
  file(MAKE_DIRECTORY ${package})
  file(GLOB sources CONFIGURE_DEPENDS src/convoy/*.py* src/convoy/py.typed)
  foreach(source IN LISTS sources)
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
