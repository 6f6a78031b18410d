#include "elfcheck/elfcheck.hpp"

namespace elfcheck {

Result<Report> snapshot(const Options& /*options*/, const std::string& output_path) {
  return Error{output_path + ": this build cannot write snapshots"};
}

}  // namespace elfcheck
