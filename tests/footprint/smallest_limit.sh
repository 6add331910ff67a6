#!/usr/bin/env bash
# usage: smallest_limit.sh LOW HIGH COMMAND...
# In scripts/vm/run: prints the least limit from LOW to HIGH, in MiB, that the command survives.
low=$1 high=$2
shift 2
while ((high - low > 1)); do
  middle=$(((low + high) / 2))
  if in-container "${middle}M" "$@" &>/dev/null; then high=$middle; else low=$middle; fi
  rm -f /dev/shm/*
done
echo "$high"
