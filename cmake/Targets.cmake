# targets_under(<folder> <variable>): those of a folder and of all that it added.
function(targets_under folder variable)
  get_directory_property(found DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  get_directory_property(children DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(child IN LISTS children)
    targets_under("${child}" inner)
    list(APPEND found ${inner})
  endforeach()
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# leave_out(<part> <what it needs> <its file>)
# Gives the one-line notice for an optional part that is not built.
function(leave_out part needs file)
  message(NOTICE "peakmark: ${part} is left out. It needs ${needs}.")
  # One from an earlier configuration would still be loaded.
  file(REMOVE "${file}")
endfunction()
