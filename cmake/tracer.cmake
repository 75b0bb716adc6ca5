# The library that CUDA loads into a traced program. It needs libc alone, and exports one function.
if(CMAKE_SCRIPT_MODE_FILE) # run again after linking; see below
  file(RPATH_REMOVE FILE ${LIBRARY})
  return()
endif()

file(GLOB tracer_sources CONFIGURE_DEPENDS src/tracer/*.c)
add_library(warptop_tracer MODULE ${tracer_sources})
set_target_properties(warptop_tracer PROPERTIES C_VISIBILITY_PRESET hidden)
target_include_directories(warptop_tracer PRIVATE src)
target_compile_options(warptop_tracer PRIVATE -O2)
target_link_libraries(warptop_tracer PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
file(CONFIGURE OUTPUT tracer.map CONTENT "{ global: InitializeInjection; local: *; };\n")
target_link_options(warptop_tracer PRIVATE
  LINKER:--strip-all,--gc-sections,--as-needed,-z,nodelete,-z,defs,-z,now
  LINKER:--version-script=${CMAKE_BINARY_DIR}/tracer.map)

# The programs that load it have no sanitizer's runtime.
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
  get_target_property(options warptop_tracer ${property})
  list(FILTER options EXCLUDE REGEX "sanitize")
  set_target_properties(warptop_tracer PROPERTIES ${property} "${options}")
endforeach()

# conda's compiler adds its own folder to the search path, which would then be searched for CUPTI.
add_custom_command(TARGET warptop_tracer POST_BUILD
  COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:warptop_tracer> -P ${CMAKE_CURRENT_LIST_FILE})

# The same code for the unit tests and the benchmark, with the build's sanitizers.
add_library(warptop_tracer_parts STATIC EXCLUDE_FROM_ALL ${tracer_sources})
set_target_properties(warptop_tracer_parts PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(warptop_tracer_parts PUBLIC src)
target_link_libraries(warptop_tracer_parts PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
