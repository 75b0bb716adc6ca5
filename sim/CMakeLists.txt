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
target_link_libraries(sim_cuda PRIVATE ${CMAKE_DL_LIBS})

# scripts/deps.sh puts NVIDIA's headers here.
set(cuda_headers ${PROJECT_SOURCE_DIR}/build/cupti/13.5/nvidia/cu13/include)
warptop_add_sim(sim_cupti cupti cupti cupti.c cupti_buffers.c cupti_records.c scene.c)
set_target_properties(sim_cupti PROPERTIES SOVERSION 13)
target_include_directories(sim_cupti SYSTEM PRIVATE ${cuda_headers})
target_link_libraries(sim_cupti PRIVATE ${CMAKE_DL_LIBS})

# An RPATH, unlike a RUNPATH, gets it this build's libcuda whatever LD_LIBRARY_PATH says.
add_executable(cuda_job cuda_job.c cuda_job_profiler.c)
target_include_directories(cuda_job SYSTEM PRIVATE ${cuda_headers})
target_compile_options(cuda_job PRIVATE -Wno-unused-parameter)
target_link_options(cuda_job PRIVATE LINKER:--disable-new-dtags)
target_link_libraries(cuda_job PRIVATE sim_cuda ${JANSSON_SHARED} Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(cuda_job sim_cupti)

add_library(fast_time SHARED fast_time.c)
target_link_libraries(fast_time PRIVATE ${CMAKE_DL_LIBS})
