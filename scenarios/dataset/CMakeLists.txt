peakmark_add_scenario(dataset SOURCES scenario.cpp LIBRARIES scenario_chunks system::z
  DRIVERS
    native_copy.py opened_files.py samples.py
    with_deeplake.py with_tensorstore.py with_tfdata.py with_tiledb.py with_zarr.py)

option(PEAKMARK_HDF5 "Build library=hdf5 of the dataset scenario if HDF5 is found" ON)
if(PEAKMARK_HDF5)
  find_package(HDF5 QUIET COMPONENTS C)
endif()
if(HDF5_FOUND)
  add_library(peakmark_hdf5 MODULE hdf5_module.cpp)
  target_link_libraries(peakmark_hdf5 PRIVATE HDF5::HDF5)
  set_target_properties(peakmark_hdf5 PROPERTIES
    OUTPUT_NAME peakmark-hdf5
    LIBRARY_OUTPUT_DIRECTORY "${PEAKMARK_LIBEXEC_DIR}")
  add_dependencies(scenario_dataset peakmark_hdf5)
else()
  leave_out("the dataset scenario's library=hdf5" "libhdf5-dev and PEAKMARK_HDF5=ON"
    "${PEAKMARK_LIBEXEC_DIR}/libpeakmark-hdf5.so")
endif()
