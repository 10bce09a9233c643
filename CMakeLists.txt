# colcon builds all of this. setup.py runs it for the messages alone.
cmake_minimum_required(VERSION 3.20)
project(dep_controller C CXX)

option(DEP_FOR_WHEEL "Build only the messages, to live inside the Python package" OFF)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(std_msgs REQUIRED)

# In the ROS wheels these targets name an include folder that does not exist.
foreach(package builtin_interfaces service_msgs std_msgs)
  find_package(${package} REQUIRED)
  set(target ${package}::${package}__rosidl_generator_py)
  if(TARGET ${target})
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    list(FILTER folders EXCLUDE REGEX "^/opt/python/cp|-NOTFOUND$")
    set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
  endif()
endforeach()

if(DEP_FOR_WHEEL)
  set(CMAKE_INSTALL_RPATH "$ORIGIN;$ORIGIN/_lib")
endif()

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES builtin_interfaces std_msgs)

ament_export_dependencies(rosidl_default_runtime)
ament_package()

if(DEP_FOR_WHEEL)
  # ROS opens these by bare name, and a Python package is not on the library path.
  # Once linked they are already loaded when it asks.
  set(dispatcher ${PROJECT_NAME}__rosidl_typesupport_c)
  foreach(support fastrtps_c introspection_c)
    set(target ${PROJECT_NAME}__rosidl_typesupport_${support})
    if(TARGET ${target})
      set_property(TARGET ${dispatcher} APPEND PROPERTY LINK_LIBRARIES ${target})
    endif()
  endforeach()
  target_link_options(${dispatcher} PRIVATE "LINKER:--no-as-needed")
  return()
endif()

# Before Lyrical, ament_python_install_package clashes with the generated package of the same
# name. So the sources go into its folder, and last, for our __init__.py to be the one that stays.
ament_get_python_install_dir(python_folder)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" dep_controller/*)
list(FILTER sources EXCLUDE REGEX "^dep_controller/(msg|srv|_lib)/|/__pycache__/|\\.so$")
foreach(source IN LISTS sources)
  get_filename_component(folder "${source}" DIRECTORY)
  install(FILES "${source}" DESTINATION "${python_folder}/${folder}")
endforeach()

function(install_executable name module)
  set(script "${PROJECT_BINARY_DIR}/executables/${name}")
  configure_file(cmake/executable.py.in "${script}" @ONLY FILE_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS "${script}" DESTINATION lib/${PROJECT_NAME})
endfunction()

install_executable(arm_bridge nodes.bridge)
install_executable(dep_controller nodes.controller)
install_executable(snapshot_service nodes.snapshot_service)
install_executable(dep cli.main)

foreach(folder launch config hardware)
  if(EXISTS "${PROJECT_SOURCE_DIR}/${folder}")
    install(DIRECTORY ${folder} DESTINATION share/${PROJECT_NAME}
      USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
  endif()
endforeach()
