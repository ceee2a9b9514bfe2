cmake_minimum_required(VERSION 3.20)
project(addback LANGUAGES CXX)

option(ADDBACK_SYSTEM_ONEDNN "Use an installed oneDNN, 3.2 or newer, and bundle none" OFF)
option(ADDBACK_SANITIZE "Build with AddressSanitizer" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Link-time optimisation would mix code that was compiled for different instruction sets.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
add_compile_options(-Wall -Wextra -fno-math-errno -fno-trapping-math)
if(ADDBACK_SANITIZE)
  add_compile_options(-fsanitize=address -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=address)
endif()

include(CheckCXXSourceCompiles)
check_cxx_source_compiles("int main() { asm(\"{vex} vpdpbusd %ymm0, %ymm0, %ymm0\"); }" ADDBACK_ASSEMBLES_AVX2_VNNI)
add_compile_definitions(ASSEMBLES_AVX2_VNNI=$<BOOL:${ADDBACK_ASSEMBLES_AVX2_VNNI}>)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(OpenMP REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS core/src/*.cpp)
file(GLOB kernel_sources CONFIGURE_DEPENDS ops/native/src/*.cpp)
pybind11_add_module(_native ${binding_sources})
target_link_libraries(_native PRIVATE OpenMP::OpenMP_CXX)

# table.cpp asks each of the other files for a kernel, through the function of that file's name.
list(TRANSFORM kernel_sources REPLACE "^.*/(.*)\\.cpp$" "\\1" OUTPUT_VARIABLE families)
list(REMOVE_ITEM families table)
list(JOIN families "," families)
set_source_files_properties(ops/native/src/table.cpp PROPERTIES COMPILE_DEFINITIONS "FAMILIES=${families}")

# The kernels are compiled once for each instruction set, the plainest first: of an inline
# function that several share, the linker keeps the first copy.
function(add_kernels isa)
  add_library(kernels_${isa} OBJECT ${kernel_sources})
  target_compile_definitions(kernels_${isa} PRIVATE ISA=${isa})
  target_include_directories(kernels_${isa} PRIVATE core/src)
  target_compile_options(kernels_${isa} PRIVATE -ffp-contract=fast ${ARGN})
  target_link_libraries(kernels_${isa} PRIVATE OpenMP::OpenMP_CXX)
  target_link_libraries(_native PRIVATE kernels_${isa})
endfunction()
add_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(avx2 -mavx2 -mfma)
  add_kernels(avx512 -mavx512f -mavx512vl -mavx512dq -mavx512bw -mfma -mprefer-vector-width=512)
endif()

function(find_wheel_file variable distribution pattern)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c "import importlib.metadata as m, sys; print(next(f.locate().resolve() for f in m.files(sys.argv[1]) if f.match(sys.argv[2])))" "${distribution}" "${pattern}"
    OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${variable} "${found}" PARENT_SCOPE)
endfunction()

# A process holds one libstdc++, the first that anything asks for, and NumPy asks for the system's.
# So if oneDNN comes with a newer one, as conda-forge's does, Python loads that as it starts.
function(load_newer_libstdcxx folder)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libstdc++.so.6
                  OUTPUT_VARIABLE ours OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(theirs "${folder}/libstdc++.so.6")
  foreach(library ours theirs)
    if(NOT EXISTS "${${library}}")
      return()
    endif()
    file(REAL_PATH "${${library}}" target)
    string(REGEX MATCH "[0-9][0-9.]*$" ${library}_version "${target}")
  endforeach()
  if(theirs_version VERSION_GREATER ours_version)
    message(STATUS "Python will load ${theirs} as it starts")
    set(hook "${CMAKE_BINARY_DIR}/addback_libstdcxx.pth")
    file(WRITE "${hook}" "import ctypes, os; os.path.exists(r\"${theirs}\") and ctypes.CDLL(r\"${theirs}\")\n")
    install(FILES "${hook}" DESTINATION .)
  endif()
endfunction()

if(NOT ADDBACK_SYSTEM_ONEDNN)
  find_wheel_file(dnnl_library onednn-cpu-gomp libdnnl.so.3)
endif()
if(dnnl_library)
  find_wheel_file(dnnl_header onednn-devel-cpu-gomp include/dnnl.hpp)
  find_wheel_file(dnnl_license onednn-cpu-gomp onednn/LICENSE)
  find_wheel_file(dnnl_notices onednn-cpu-gomp onednn/THIRD-PARTY-PROGRAMS)
  cmake_path(GET dnnl_header PARENT_PATH dnnl_include)
  target_include_directories(_native SYSTEM PRIVATE "${dnnl_include}")
  target_link_libraries(_native PRIVATE "${dnnl_library}")
  # RPATH and not RUNPATH, so that another libdnnl.so.3 on LD_LIBRARY_PATH cannot take its place.
  target_link_options(_native PRIVATE -Wl,--disable-new-dtags)
  set_target_properties(_native PROPERTIES INSTALL_RPATH "$ORIGIN")
  install(FILES "${dnnl_library}" DESTINATION addback/core RENAME libdnnl.so.3)
  install(FILES "${dnnl_license}" "${dnnl_notices}" DESTINATION addback/licenses/onednn)
else()
  find_package(dnnl 3.2 CONFIG REQUIRED)
  if(NOT DNNL_CPU_THREADING_RUNTIME STREQUAL "OMP")
    message(FATAL_ERROR "The oneDNN in ${dnnl_DIR} runs on ${DNNL_CPU_THREADING_RUNTIME}. "
                        "addback sets its threads through OpenMP, and needs that build.")
  endif()
  get_target_property(dnnl_library DNNL::dnnl LOCATION)
  cmake_path(GET dnnl_library PARENT_PATH dnnl_folder)
  load_newer_libstdcxx("${dnnl_folder}")
  target_link_libraries(_native PRIVATE DNNL::dnnl)
  # The link path leaves out folders inside the project, such as those of `make test-onednn`.
  set_target_properties(_native PROPERTIES INSTALL_RPATH "${dnnl_folder}" INSTALL_RPATH_USE_LINK_PATH ON)
endif()
install(TARGETS _native DESTINATION addback/core)
