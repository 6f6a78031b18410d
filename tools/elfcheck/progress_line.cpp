#include "progress_line.hpp"

#include <cstdio>
#include <string>

#include "elfcheck/report.hpp"

namespace elfcheck::cli {

void ProgressLine::show(const Progress& progress) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_) {
    return;
  }
  next_ = now + std::chrono::milliseconds(100);
  const unsigned shift = progress.bytes ? 20 : 0;
  std::string line = "\r\x1b[K" + printable(progress.stage) + ": " + std::to_string(progress.done >> shift);
  line += progress.total == 0 ? "" : " of " + std::to_string(progress.total >> shift);
  line += progress.bytes ? " MiB" : "";
  std::fputs(line.c_str(), stderr);
  is_shown_ = true;
}

void ProgressLine::clear() {
  if (is_shown_) {
    std::fputs("\r\x1b[K", stderr);
    is_shown_ = false;
  }
}

}  // namespace elfcheck::cli
