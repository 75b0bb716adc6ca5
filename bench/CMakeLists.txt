add_executable(bare_loop bare_loop.c)
target_include_directories(bare_loop SYSTEM PRIVATE ${WARPTOP_NVML_INCLUDE})
target_compile_options(bare_loop PRIVATE -Wno-deprecated-declarations)
target_link_libraries(bare_loop PRIVATE sim_580)

add_executable(straggler_trials straggler_trials.c ${PROJECT_SOURCE_DIR}/tests/unit/job_scene.c)
target_include_directories(straggler_trials PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
target_link_libraries(straggler_trials PRIVATE warptop_core)

add_executable(progress_trials progress_trials.c)
target_link_libraries(progress_trials PRIVATE progress_scenes)

add_executable(make_recording make_recording.c)
target_link_libraries(make_recording PRIVATE warptop_core)

add_executable(tracer tracer.c)
target_link_libraries(tracer PRIVATE warptop_tracer_parts)
