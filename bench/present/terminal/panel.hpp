#pragma once

#include <cstddef>
#include <functional>

#include "present/terminal/terminal.hpp"

// The last rows of standard error's terminal, kept out of its scrolling. So a job keeps its own
// input and output there, above them.

namespace peakmark {

/// `print` is told how many rows it has. Nothing is drawn from the background.
void draw_panel(const std::function<void(const Terminal&, std::size_t rows)>& print);

/// Clears the rows and gives them back. A signal's handler may call it, and so may another process.
void release_panel();

}  // namespace peakmark
