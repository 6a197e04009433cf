# Builds the library of builtins for one chip, and an OpenCL C kernel that is linked with it.
cmake_minimum_required(VERSION 3.20)
project(kernels NONE)

set(CHIP sm_80 CACHE STRING "The variant of the target nvptx")
set(TIER precise CACHE STRING "precise, fast or rounded")
# Without --only, the library has every builtin, and takes a minute.
set(BUILTINS "get_global_id,exp,softplus" CACHE STRING "The builtins that the kernels call")

find_program(LANESMITH lanesmith REQUIRED)
find_program(CLANG NAMES clang-22 clang-21 clang-20 clang-19 clang REQUIRED)

set(spec ${CMAKE_CURRENT_SOURCE_DIR}/softplus.toml)
set(library ${CMAKE_CURRENT_BINARY_DIR}/nvptx64--nvidiacl.bc)
add_custom_command(
  OUTPUT ${library}
  COMMAND ${LANESMITH} build --no-config --spec ${spec} --target nvptx:${CHIP} --tier ${TIER} --only ${BUILTINS} -o ${library}
  DEPENDS ${LANESMITH} ${spec}
  VERBATIM)

set(kernel ${CMAKE_CURRENT_SOURCE_DIR}/activate.cl)
add_custom_command(
  OUTPUT activate.ptx
  COMMAND ${CLANG} -target nvptx64--nvidiacl -march=${CHIP} --cuda-feature=+ptx78 -O2
          -Xclang -mlink-builtin-bitcode -Xclang ${library} -S ${kernel} -o activate.ptx
  DEPENDS ${kernel} ${library}
  VERBATIM)
add_custom_target(kernels ALL DEPENDS activate.ptx)

enable_testing()
add_test(NAME softplus COMMAND ${LANESMITH} verify --no-config --spec ${spec} --target nvptx:${CHIP} --only softplus)
