# The GPU kit: `cmake --install BUILD --component gpu-kit --prefix FOLDER` assembles it.
foreach(name load launches)
  add_executable(gpu_${name} ${name}.c driver.c)
  target_link_libraries(gpu_${name} PRIVATE ${CMAKE_DL_LIBS})
endforeach()

set(kit COMPONENT gpu-kit EXCLUDE_FROM_ALL)
install(TARGETS warptop gpu_load gpu_launches DESTINATION . ${kit})
install(PROGRAMS check DESTINATION . ${kit})
install(FILES ${PROJECT_SOURCE_DIR}/docs/gpu-kit.md RENAME README.md DESTINATION . ${kit})
install(DIRECTORY gpu_check ${PROJECT_SOURCE_DIR}/python/warptop DESTINATION python ${kit}
  FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)

# As in the wheel, the package has the library and a copy of the program.
install(TARGETS warptop DESTINATION python/warptop ${kit})
install(FILES $<TARGET_FILE:warptop_shared> RENAME libwarptop.so DESTINATION python/warptop ${kit})
