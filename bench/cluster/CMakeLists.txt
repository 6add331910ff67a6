add_library(peakmark_cluster STATIC
  fingerprint.cpp
  job_array.cpp
  read_watch.cpp
  shard.cpp
  slurm.cpp
  task.cpp
  used_files.cpp
  work_folder.cpp)
target_link_libraries(peakmark_cluster PUBLIC peakmark_runner Threads::Threads)
