# Finds what `pip install` needs from the system, and names all that is missing in one message.

find_package(OpenSSL 3.0 QUIET)
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
find_path(CONVOY_OPENCL_INCLUDE CL/cl.h)

set(missing)
if(NOT OpenSSL_FOUND)
  string(APPEND missing "\n  libssl-dev, for OpenSSL 3.0 or later")
endif()
if(NOT Python_Development.Module_FOUND)
  string(APPEND missing "\n  python3-dev, for Python.h")
endif()
if(NOT CONVOY_OPENCL_INCLUDE)
  string(APPEND missing "\n  opencl-c-headers, for CL/cl.h")
endif()
if(missing)
  message(FATAL_ERROR "Convoy needs these packages, as Debian and Ubuntu name them:${missing}")
endif()
# Last, since it may be the system's own folder, whose place in the order matters.
add_compile_options(-idirafter${CONVOY_OPENCL_INCLUDE})

# pip puts nanobind in the environment that it builds in, which need not be the interpreter's.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import nanobind; print(nanobind.__path__[0], end='')"
                OUTPUT_VARIABLE nanobind_ROOT COMMAND_ERROR_IS_FATAL ANY)
