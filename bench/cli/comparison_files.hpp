#pragma once

#include <string>

#include "cli/output_file.hpp"
#include "present/documents/comparison_documents.hpp"

namespace peakmark {

/// The files that --markdown and --junit name; empty for none.
struct ComparisonOutputs {
  std::string markdown;
  std::string junit;
};

/// Throws InputError if one cannot be written, or would replace another of the files.
void check_comparison_outputs(const ComparisonOutputs& outputs, const ComparedFiles& files,
                              const InputFiles& inputs);

void save_comparison(const ComparisonOutputs& outputs, const Comparison& comparison,
                     const ComparedFiles& files);

}  // namespace peakmark
