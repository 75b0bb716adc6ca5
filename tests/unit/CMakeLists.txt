find_library(CMOCKA cmocka REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_include_directories(${name} SYSTEM PRIVATE ${WARPTOP_NVML_INCLUDE})
  target_compile_options(${name} PRIVATE -Wno-unused-parameter)
  target_link_libraries(${name} PRIVATE warptop_core ${CMOCKA})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endforeach()

target_sources(test_findings PRIVATE job_scene.c)
foreach(name tracer tracer_names tracer_pool tracer_records tracer_unions)
  target_link_libraries(test_${name} PRIVATE warptop_tracer_parts)
endforeach()

# The benchmark uses these too.
add_library(progress_scenes STATIC progress_plots.c progress_scene.c progress_score.c)
target_include_directories(progress_scenes PUBLIC .)
target_compile_options(progress_scenes PRIVATE -Wno-unused-parameter)
target_link_libraries(progress_scenes PUBLIC warptop_core m)
target_link_libraries(test_progress PRIVATE progress_scenes)

# For tests/program/test_python_stacks.py.
add_executable(python_stacks python_stacks.c)
target_link_libraries(python_stacks PRIVATE warptop_core)
add_library(python_layout OBJECT EXCLUDE_FROM_ALL python_layout.c) # tells the linter of it

# It is a user of the library, and so sees nothing of the core.
add_executable(library_test library.c)
target_compile_options(library_test PRIVATE -Wno-unused-parameter)
target_link_libraries(library_test PRIVATE warptop_shared ${CMOCKA} Threads::Threads)
add_test(NAME test_library COMMAND library_test)
set_tests_properties(test_library PROPERTIES
  ENVIRONMENT WARPTOP_NVML=$<TARGET_FILE:sim_580> TIMEOUT 300)
