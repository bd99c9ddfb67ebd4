# find_package(Kiln) gives Kiln::runtime, Kiln::compiler, Kiln::plugin and the command Kiln::kiln.
if(TARGET Kiln::kiln)
  return()
endif()
include(CMakeFindDependencyMacro)
find_dependency(Threads)
get_filename_component(_kiln_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_executable(Kiln::kiln IMPORTED)
set_target_properties(Kiln::kiln PROPERTIES IMPORTED_LOCATION "${_kiln_root}/bin/kiln")

function(_kiln_library name file)
  add_library(Kiln::${name} SHARED IMPORTED)
  set_target_properties(Kiln::${name} PROPERTIES
    IMPORTED_LOCATION "${_kiln_root}/lib/${file}"
    IMPORTED_SONAME "${file}"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_INCLUDE_DIRECTORIES "${_kiln_root}/include"
    INTERFACE_LINK_LIBRARIES Threads::Threads)
endfunction()
_kiln_library(runtime libkiln-runtime.so)
_kiln_library(compiler libkiln.so)

# A plugin uses the copy of Kiln that loads it, so it links no library.
add_library(Kiln::plugin INTERFACE IMPORTED)
set_target_properties(Kiln::plugin PROPERTIES
  INTERFACE_COMPILE_FEATURES cxx_std_20
  INTERFACE_INCLUDE_DIRECTORIES "${_kiln_root}/include/kiln/plugin")
unset(_kiln_root)
