// The analyses that start from a subject. Each throws Failure for input that it cannot analyse.
#pragma once

#include <string>
#include <string_view>

#include "diagnose/subject.hpp"
#include "elfcheck/options.hpp"
#include "elfcheck/report.hpp"
#include "support/control.hpp"

namespace elfcheck::diagnose {

Report check(const Subject& subject, const Options& options, const Control& control);
Report why(const std::string& name, const Subject& subject, const Options& options, const Control& control);
Report inventory(const Subject& subject, const Options& options, const Control& control);
/// Without a subject, says what the log's errors mean.
Report explain(std::string_view log, const Subject* subject, const Options& options, const Control& control);

}  // namespace elfcheck::diagnose
