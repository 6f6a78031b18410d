// The commands that take files, or write one, for the free functions and for sessions.
#pragma once

#include "elfcheck/report.hpp"
#include "loader/process.hpp"
#include "support/control.hpp"
#include "target/opened.hpp"

namespace elfcheck::api {

Report list_files(const Subject& subject, const loader::System& system, const std::vector<std::string>& paths,
                  const Options& options, const LddMode& mode);

Report inspect_file(const Subject& subject, const std::string& path);

Report take_snapshot(const target::Opened& opened, const Options& options, const std::string& output_path);

}  // namespace elfcheck::api
