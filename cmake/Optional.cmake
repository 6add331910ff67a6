# leave_out(<part> <what it needs> <its file>)
# Gives the one-line notice for an optional part that is not built.
function(leave_out part needs file)
  message(NOTICE "peakmark: ${part} is left out. It needs ${needs}.")
  # One from an earlier configuration would still be loaded.
  file(REMOVE "${file}")
endfunction()
