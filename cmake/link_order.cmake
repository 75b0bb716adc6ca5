# The kernel maps a program's pages in large runs, so the functions that the live view and its
# sampler use are linked side by side. `make link-order` lists them anew. A list that is out of date
# costs only memory.
set(list_file ${CMAKE_CURRENT_LIST_DIR}/live_functions.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list_file})
file(READ ${list_file} names)
string(REGEX REPLACE "([^ \n]+)" ".text.\\1" sections "${names}")
set(script ${CMAKE_BINARY_DIR}/link_order.ld)
file(CONFIGURE OUTPUT ${script}
  CONTENT "SECTIONS { .text.live : { *(${sections}) } } INSERT BEFORE .text;\n")

include(CheckLinkerFlag)
check_linker_flag(C "LINKER:-T,${script}" LINKER_TAKES_ORDER) # gold and mold do not
if(LINKER_TAKES_ORDER AND NOT WARPTOP_SANITIZE)
  target_link_options(warptop PRIVATE "LINKER:-T,${script}")
  set_property(TARGET warptop APPEND PROPERTY LINK_DEPENDS ${script})
endif()
