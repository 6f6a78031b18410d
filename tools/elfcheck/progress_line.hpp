// One line of progress on a terminal, for work that takes long enough to wonder about.
#pragma once

#include <chrono>

#include "elfcheck/options.hpp"

namespace elfcheck::cli {

class ProgressLine {
 public:
  void show(const Progress& progress);
  void clear();

 private:
  std::chrono::steady_clock::time_point next_ =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
  bool is_shown_ = false;
};

}  // namespace elfcheck::cli
