# Turns the staged prefix into what the .deb holds.
set(prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")

# Puts the package on the path of the system's Python.
file(WRITE "${prefix}/lib/python3/dist-packages/peakmark.pth" "../../../share/peakmark/python\n")

if(EXISTS "${prefix}/lib/peakmark/tensor/cuda.so")
  message(NOTICE "peakmark: the tensor back end 'cuda' is left out of the .deb, which would "
                 "otherwise depend on the CUDA toolkit.")
  file(REMOVE "${prefix}/lib/peakmark/tensor/cuda.so")
endif()
