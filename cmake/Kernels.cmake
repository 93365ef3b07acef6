# Compiles kernel modules and embeds them. A module's CUDA source becomes one PTX file, from which all its machine code
# is assembled, so the PTX that the emulator runs is the source of every binary that ships.

option(CONVOY_CUDA "Build the CUDA kernels if nvcc is found" ON)
set(architectures 75 80 90 100 110 120)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  list(INSERT architectures 2 87)  # Jetson Orin runs no other card's code.
endif()
set(CONVOY_CUDA_ARCHITECTURES ${architectures}
    CACHE STRING "Machine code to embed. Each also serves the later minor versions: 80 runs on 86 and 89")
set(CONVOY_KERNELS_FROM "" CACHE PATH "A finished build of the same source, whose CUDA code is copied to save time")
set(CONVOY_KERNEL_DIR ${PROJECT_BINARY_DIR}/kernels)
file(MAKE_DIRECTORY ${CONVOY_KERNEL_DIR})

include(${CMAKE_CURRENT_LIST_DIR}/Nvcc.cmake)
if(CONVOY_HAS_CUDA)
  file(REAL_PATH ${CONVOY_NVCC} nvcc_path)
  cmake_path(GET nvcc_path PARENT_PATH CONVOY_CUDA_BIN)
  execute_process(COMMAND ${CONVOY_NVCC} --list-gpu-code OUTPUT_VARIABLE known_code COMMAND_ERROR_IS_FATAL ANY)
  list(JOIN CONVOY_CUDA_ARCHITECTURES "|" wanted)
  string(REGEX MATCHALL "sm_(${wanted})" CONVOY_CUDA_CODE "${known_code}")
  list(JOIN CONVOY_CUDA_CODE ", " code_names)
  message(STATUS "Convoy: building CUDA kernels (${code_names} and PTX) and OpenCL kernels")
  string(REGEX REPLACE "sm_| " "" cuda_capabilities "${code_names}")
endif()
set_source_files_properties(gpu/cuda/requirements.cpp PROPERTIES COMPILE_DEFINITIONS
                            "CONVOY_CUDA_TOOLKIT=${cuda_toolkit};CONVOY_CUDA_CAPABILITIES=${cuda_capabilities}")

# Flattens the includes, since an OpenCL compiler is handed one string.
function(convoy_opencl_source output source defines)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_C_COMPILER} -E -P -x c -undef -nostdinc -D__OPENCL_VERSION__=120 ${defines} -I${PROJECT_SOURCE_DIR}
            -MD -MF ${output}.d -MT ${output} ${source} -o ${output}
    DEPENDS ${source} DEPFILE ${output}.d VERBATIM)
endfunction()

# Makes STEM.ptx, STEM.sm_NN.cubin and STEM.fatbin.
function(convoy_cuda_image stem source defines codes)
  if(CONVOY_KERNELS_FROM)
    string(REPLACE ${PROJECT_BINARY_DIR} ${CONVOY_KERNELS_FROM} finished ${stem}.fatbin)
    add_custom_command(OUTPUT ${stem}.fatbin COMMAND ${CMAKE_COMMAND} -E copy ${finished} ${stem}.fatbin
                       DEPENDS ${finished} VERBATIM)
    return()
  endif()
  set(check_carries ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_carries.cmake)
  add_custom_command(
    OUTPUT ${stem}.ptx
    COMMAND ${CONVOY_NVCC} -ptx -arch=compute_75 -std=c++17 $<$<BOOL:${CONVOY_WERROR}>:-Werror=all-warnings> ${defines}
            -I${PROJECT_SOURCE_DIR} -MD -MF ${stem}.ptx.d -MT ${stem}.ptx -x cu ${source} -o ${stem}.ptx
    COMMAND ${CMAKE_COMMAND} -DPTX=${stem}.ptx -P ${check_carries}
    DEPENDS ${source} ${check_carries} DEPFILE ${stem}.ptx.d VERBATIM COMMAND_EXPAND_LISTS)
  foreach(code IN LISTS codes)
    add_custom_command(
      OUTPUT ${stem}.${code}.cubin
      COMMAND ${CONVOY_CUDA_BIN}/ptxas -arch=${code} ${stem}.ptx -o ${stem}.${code}.cubin
      DEPENDS ${stem}.ptx VERBATIM)
    string(REPLACE sm_ "" number ${code})
    list(APPEND cubins ${stem}.${code}.cubin)
    list(APPEND images --image3=kind=elf,sm=${number},file=${stem}.${code}.cubin)
  endforeach()
  add_custom_command(
    OUTPUT ${stem}.fatbin
    COMMAND ${CONVOY_CUDA_BIN}/fatbinary --64 --compress=false --create=${stem}.fatbin ${images}
            --image3=kind=ptx,sm=75,file=${stem}.ptx
    DEPENDS ${stem}.ptx ${cubins} VERBATIM)
endfunction()

# convoy_kernel_module(NAME [OPENCL source] [CUDA source] [ONLY sm_NN] [DEFINES NAME=VALUE...])
# Sources are relative to the calling file. The module joins the next convoy_embed_kernel_modules of this directory.
# With ONLY, other cards get no machine code, though their driver can still compile the PTX.
function(convoy_kernel_module name)
  cmake_parse_arguments(arg "" "OPENCL;CUDA;ONLY" "DEFINES" ${ARGN})
  list(TRANSFORM arg_DEFINES PREPEND -D)
  set(stem ${CONVOY_KERNEL_DIR}/${name})
  if(arg_OPENCL)
    convoy_opencl_source(${stem}.cl ${CMAKE_CURRENT_LIST_DIR}/${arg_OPENCL} "${arg_DEFINES}")
    set_property(DIRECTORY APPEND PROPERTY CONVOY_KERNEL_FILES ${stem}.cl)
  endif()
  if(arg_CUDA AND CONVOY_HAS_CUDA)
    set(codes ${CONVOY_CUDA_CODE})
    if(arg_ONLY)
      list(FILTER codes INCLUDE REGEX "^${arg_ONLY}$")
    endif()
    convoy_cuda_image(${stem} ${CMAKE_CURRENT_LIST_DIR}/${arg_CUDA} "${arg_DEFINES}" "${codes}")
    set_property(DIRECTORY APPEND PROPERTY CONVOY_KERNEL_FILES ${stem}.fatbin)
  endif()
  set_property(DIRECTORY APPEND PROPERTY CONVOY_KERNEL_MODULES ${name})
endfunction()

# convoy_embed_kernel_modules(TARGET [FUNCTION])
# Defines `std::span<const Module> convoy::gpu::FUNCTION()`, by default embedded_modules, in the target.
function(convoy_embed_kernel_modules target)
  set(FUNCTION embedded_modules)
  if(ARGC GREATER 1)
    set(FUNCTION ${ARGV1})
  endif()
  get_property(modules DIRECTORY PROPERTY CONVOY_KERNEL_MODULES)
  get_property(files DIRECTORY PROPERTY CONVOY_KERNEL_FILES)
  foreach(name IN LISTS modules)
    foreach(kind cl fatbin)
      if(${CONVOY_KERNEL_DIR}/${name}.${kind} IN_LIST files)
        string(APPEND FILES "EMBED(${name}_${kind}, \"${CONVOY_KERNEL_DIR}/${name}.${kind}\");\n")
        set(${kind} "{${name}_${kind}, ${name}_${kind}_end}")
      else()
        set(${kind} "{}")
      endif()
    endforeach()
    string(APPEND MODULES "      {\"${name}\", text(${cl}), ${fatbin}},\n")
  endforeach()
  set(source ${CONVOY_KERNEL_DIR}/${FUNCTION}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded_modules.cpp.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${files}")
  target_sources(${target} PRIVATE ${source} ${files})
endfunction()
