# libwarptop, shared and static. Each takes from the core only what the API reaches, and exports
# only what include/warptop.h declares.
include(CheckCSourceCompiles)
include(CMakePackageConfigHelpers)

# A system's archive may not be position-independent; the shared library then needs its .so.
function(warptop_find_for_shared result found name symbol)
  set(CMAKE_REQUIRED_QUIET ON)
  set(CMAKE_REQUIRED_FLAGS -fPIC)
  set(CMAKE_REQUIRED_LINK_OPTIONS -shared LINKER:--exclude-libs,ALL LINKER:-z,text)
  set(CMAKE_REQUIRED_LIBRARIES ${found})
  check_c_source_compiles("int ${symbol}(void); int main(void) { return ${symbol}(); }"
    ${result}_IS_PIC)
  if(${result}_IS_PIC)
    set(${result} ${found} PARENT_SCOPE)
  else()
    find_library(${result} lib${name}.so REQUIRED)
  endif()
endfunction()
warptop_find_for_shared(JANSSON_FOR_LIBRARY ${JANSSON} jansson json_loadb)
warptop_find_for_shared(ZLIB_FOR_LIBRARY ${ZLIB} z deflate)

file(GLOB api_sources CONFIGURE_DEPENDS src/api/*.c)
add_library(warptop_api OBJECT ${api_sources})
set_target_properties(warptop_api PROPERTIES ${embeddable})
target_include_directories(warptop_api PRIVATE include)
target_link_libraries(warptop_api PRIVATE warptop_core)

# The API and its part of the core as one object, in which every other name is local.
set(whole ${CMAKE_BINARY_DIR}/warptop.o)
add_custom_command(OUTPUT ${whole}
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -Wl,--gc-sections,--gc-keep-exported -o ${whole}
    $<TARGET_OBJECTS:warptop_api> $<TARGET_FILE:warptop_core>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden --strip-unneeded ${whole}
  DEPENDS warptop_api warptop_core $<TARGET_OBJECTS:warptop_api>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(warptop_static STATIC ${whole})
add_library(warptop_shared SHARED ${whole})
add_dependencies(warptop_shared warptop_static) # so that the object is not made twice at once
set_target_properties(warptop_static warptop_shared PROPERTIES
  OUTPUT_NAME warptop LINKER_LANGUAGE C)
target_link_libraries(warptop_shared PRIVATE
  ${JANSSON_FOR_LIBRARY} ${ZLIB_FOR_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})

# Its thread may outlive the last handle, so the library is never unloaded.
target_link_options(warptop_shared PRIVATE LINKER:--gc-sections,--as-needed,-z,nodelete
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_include_directories(warptop_shared INTERFACE ${PROJECT_SOURCE_DIR}/include)

if(SKBUILD)
  # A wheel's scripts may land anywhere, so the package has a copy of the program for the library.
  install(TARGETS warptop DESTINATION ${SKBUILD_SCRIPTS_DIR})
  install(TARGETS warptop warptop_shared DESTINATION warptop)
  return()
endif()

set_target_properties(warptop_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
install(TARGETS warptop_shared warptop_static)
install(FILES include/warptop.h TYPE INCLUDE)

# These find the prefix from their own place, as it may be chosen when installing.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/warptop)
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/warptop.pc.in warptop.pc @ONLY)
configure_file(cmake/warptop-config.cmake.in package/warptop-config.cmake @ONLY)
write_basic_package_version_file(package/warptop-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_BINARY_DIR}/warptop.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY ${CMAKE_BINARY_DIR}/package/ DESTINATION ${package_folder})
