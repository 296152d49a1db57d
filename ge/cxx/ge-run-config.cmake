# find_package(ge-run) gives the target ge-run::ge, which has GE's headers and the library behind them.
include(CMakeFindDependencyMacro)
find_dependency(Threads)

if(NOT TARGET ge-run::ge)
  get_filename_component(_ge_run_home "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(ge-run::ge STATIC IMPORTED)
  set_target_properties(ge-run::ge PROPERTIES
    IMPORTED_LOCATION "${_ge_run_home}/lib64/libgraph.a"
    INTERFACE_COMPILE_FEATURES cxx_std_11
    INTERFACE_LINK_LIBRARIES Threads::Threads)
  foreach(_ge_run_folder include include/graph include/ge opp/built-in/op_proto/inc)
    set_property(TARGET ge-run::ge APPEND PROPERTY
      INTERFACE_INCLUDE_DIRECTORIES "${_ge_run_home}/${_ge_run_folder}")
  endforeach()
endif()
