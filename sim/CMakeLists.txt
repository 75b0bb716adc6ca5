# Each library lands in a folder of its own under build/sim, with the name of the real one.
find_library(JANSSON_SHARED libjansson.so REQUIRED)

function(warptop_add_sim target folder name)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  target_include_directories(${target} SYSTEM PRIVATE ${WARPTOP_NVML_INCLUDE})
  target_compile_options(${target} PRIVATE -Wno-unused-parameter -Wno-deprecated-declarations)
  target_link_libraries(${target} PRIVATE ${JANSSON_SHARED} Threads::Threads)
endfunction()

foreach(release 418 470 580)
  warptop_add_sim(sim_${release} ${release} nvidia-ml
    board.c call.c chaos.c events.c fields.c gpm.c processes.c readings.c scene.c system.c)
  target_compile_definitions(sim_${release} PRIVATE SIM_DRIVER=${release})
endforeach()
warptop_add_sim(sim_stub stub nvidia-ml stub.c)
warptop_add_sim(sim_cuda cuda cuda cuda.c cuda_work.c scene.c)

add_library(fast_time SHARED fast_time.c)
target_link_libraries(fast_time PRIVATE ${CMAKE_DL_LIBS})
