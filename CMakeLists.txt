cmake_minimum_required(VERSION 3.26)
project(firstseen LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Every x86-64 processor since 2008 has this instruction. Wider ones are chosen at run time.
include(CheckCCompilerFlag)
check_c_compiler_flag("-Werror -mpopcnt" has_popcnt)
if(has_popcnt)
  add_compile_options(-mpopcnt)
endif()

# The stages are small files that call each other for every token and key.
include(CheckIPOSupported)
check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION LANGUAGES C)

find_package(Python REQUIRED COMPONENTS Interpreter Development.SABIModule)

file(GLOB core_sources CONFIGURE_DEPENDS csrc/*/*.c)
file(GLOB core_headers CONFIGURE_DEPENDS csrc/*/*.h)

add_library(core STATIC ${core_sources})
target_include_directories(core PUBLIC csrc)
target_compile_options(core PRIVATE -Wall -Wextra -Wshadow -Werror)

add_custom_command(
  OUTPUT _core.c
  COMMAND Python::Interpreter ${CMAKE_SOURCE_DIR}/csrc/tools/bindings.py _core.c
  DEPENDS csrc/tools/bindings.py ${core_headers})
python_add_library(_core MODULE WITH_SOABI USE_SABI 3.11 ${CMAKE_BINARY_DIR}/_core.c)
target_link_libraries(_core PRIVATE core)
install(TARGETS _core DESTINATION firstseen)

python_add_library(_objects MODULE WITH_SOABI USE_SABI 3.11 csrc/base/python/objects.c)
target_include_directories(_objects PRIVATE csrc)
target_compile_options(_objects PRIVATE -Wall -Wextra -Wshadow -Werror)
install(TARGETS _objects DESTINATION firstseen)

add_library(sqlite_extension MODULE csrc/sql/sqlite/extension.c)
target_compile_options(sqlite_extension PRIVATE -Wall -Wextra -Wshadow -Werror)
target_link_libraries(sqlite_extension PRIVATE core)
# SQLite tries this suffix when a path is given without one.
set_target_properties(sqlite_extension PROPERTIES
  OUTPUT_NAME firstseen SUFFIX ${CMAKE_SHARED_LIBRARY_SUFFIX})
install(TARGETS sqlite_extension DESTINATION firstseen)
install(FILES dbext/postgres/plain.sql DESTINATION firstseen)
