cmake_minimum_required(VERSION 3.18)
project(warptop VERSION 0.1.0 LANGUAGES C)
include(GNUInstallDirs)

option(WARPTOP_STATIC "Link dependencies statically where possible; it starts faster" ON)
option(WARPTOP_STRICT "Treat warnings as errors" OFF)
set(WARPTOP_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")
set(WARPTOP_NVML_INCLUDE "" CACHE PATH "Folder with NVIDIA's nvml.h; enables simulator and tests")
set(WARPTOP_NOTICES "" CACHE FILEPATH "The linked libraries' licences, for 'warptop licenses'")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
  -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes -Wvla -Wundef
  -Wno-missing-field-initializers -fstack-protector-strong -ffunction-sections -fdata-sections -fno-plt
  $<$<BOOL:${WARPTOP_STRICT}>:-Werror>)
if(WARPTOP_SANITIZE)
  add_compile_options(-g -fsanitize=${WARPTOP_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${WARPTOP_SANITIZE})
endif()

find_package(Threads REQUIRED)

if(WARPTOP_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a .so)
endif()
find_library(JANSSON jansson)
find_library(ZLIB z)
find_library(EVENT_HTTP event_extra)
find_library(EVENT event_core)
find_library(NCURSES ncursesw)
find_library(TINFO NAMES tinfow tinfo) # part of ncursesw on some systems
set(CMAKE_FIND_LIBRARY_SUFFIXES .so .a)
if(NOT JANSSON OR NOT ZLIB OR NOT EVENT_HTTP OR NOT EVENT OR NOT NCURSES)
  message(FATAL_ERROR "jansson, zlib, libevent or ncursesw is missing; 'make deps' installs them")
endif()
foreach(header jansson.h zlib.h event2/http.h curses.h) # which may be in CMAKE_PREFIX_PATH
  string(MAKE_C_IDENTIFIER FOLDER_OF_${header} folder)
  find_path(${folder} ${header} REQUIRED)
  list(APPEND dependency_headers ${${folder}})
endforeach()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/(api|cli|tracer)/[^/]*$")
add_library(warptop_core STATIC ${core_sources})
set(embeddable POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden) # in libwarptop
set_target_properties(warptop_core PROPERTIES ${embeddable})
target_compile_definitions(warptop_core PUBLIC WARPTOP_VERSION="${PROJECT_VERSION}")
target_include_directories(warptop_core PUBLIC src ${CMAKE_BINARY_DIR}/embedded)
target_include_directories(warptop_core SYSTEM PUBLIC ${dependency_headers})

# Makes files into one list of bytes, for the program to include as NAME.inc.
function(warptop_embed name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  foreach(path ${ARGN})
    file(READ ${path} part HEX)
    string(APPEND bytes ${part})
  endforeach()
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "${bytes}")
endfunction()
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS src/*.html src/*.css src/*.js)
foreach(path ${page_files})
  get_filename_component(name ${path} NAME)
  warptop_embed(${name} ${path})
endforeach()
warptop_embed(notices LICENSE ${WARPTOP_NOTICES})

target_link_libraries(warptop_core PUBLIC ${JANSSON} ${ZLIB} ${EVENT_HTTP} ${EVENT}
  ${NCURSES} $<$<BOOL:${TINFO}>:${TINFO}> Threads::Threads ${CMAKE_DL_LIBS})

include(cmake/tracer.cmake)
set(tracer ${CMAKE_BINARY_DIR}/libwarptop_tracer.so) # which the program carries within itself
set_source_files_properties(src/probe/kernels/library.c PROPERTIES
  COMPILE_DEFINITIONS TRACER_PATH="${tracer}" OBJECT_DEPENDS ${tracer})
add_dependencies(warptop_core warptop_tracer)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(warptop ${cli_sources})
target_link_libraries(warptop PRIVATE warptop_core)
target_link_options(warptop PRIVATE LINKER:--gc-sections)
include(cmake/link_order.cmake)

include(cmake/library.cmake)
if(SKBUILD) # pip is building the wheel, which needs no more
  return()
endif()

install(TARGETS warptop)
install(FILES docs/warptop.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

function(warptop_add_completions shell file folder)
  add_custom_command(TARGET warptop POST_BUILD
    COMMAND warptop completions ${shell} > completions.${shell})
  install(FILES ${CMAKE_BINARY_DIR}/completions.${shell} RENAME ${file}
    DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
endfunction()
warptop_add_completions(bash warptop bash-completion/completions)
warptop_add_completions(zsh _warptop zsh/site-functions)
warptop_add_completions(fish warptop.fish fish/vendor_completions.d)

add_subdirectory(tests/gpu)
if(WARPTOP_SANITIZE MATCHES fuzzer)
  add_subdirectory(tests/fuzz)
endif()
if(WARPTOP_NVML_INCLUDE)
  enable_testing()
  add_subdirectory(sim)
  add_subdirectory(tests/unit)
  add_subdirectory(tests/stacks)
  add_subdirectory(bench)
endif()
