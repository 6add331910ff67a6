#include "cli/comparison_files.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "model/files.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

/// A file that is yet to be written can only be told by its name.
bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return equivalent(a, b, ignored) ||
         absolute(a).lexically_normal() == absolute(b).lexically_normal();
}

}  // namespace

void check_comparison_outputs(const ComparisonOutputs& outputs, const ComparedFiles& files,
                              const InputFiles& inputs) {
  std::vector<std::string> taken = {files.base, files.candidate};
  for (const std::string& path : {outputs.markdown, outputs.junit}) {
    if (path.empty()) continue;
    for (const std::string& other : taken) {
      if (!is_same_file(path, other)) continue;
      throw InputError(fmt::format("{} is named twice. Give each output a file of its own.", path));
    }
    check_output("The comparison", path, inputs);
    taken.push_back(path);
  }
}

void save_comparison(const ComparisonOutputs& outputs, const Comparison& comparison,
                     const ComparedFiles& files) {
  if (!outputs.markdown.empty()) {
    write_atomically(outputs.markdown, [&](const TextSink& sink) {
      write_comparison_markdown(sink, comparison, files);
    });
  }
  if (!outputs.junit.empty()) {
    write_atomically(outputs.junit,
                     [&](const TextSink& sink) { write_comparison_junit(sink, comparison); });
  }
}

}  // namespace peakmark
