// Words for what happened in a run: why a file was chosen, and what was assumed.
#pragma once

#include "simulate/run.hpp"

namespace elfcheck::report {

using simulate::Run;

/// Where a rule got the folder of a candidate, as in "LD_LIBRARY_PATH lists /opt/lib".
std::string describe_rule(const Facts& facts, const Run& run, const loader::Attempt& attempt);
/// A sentence on who asked for the object and why this copy answered.
std::string why_chosen(const Facts& facts, const Run& run, loader::ObjectId object);

/// Each place that was tried, and then the copies that lost.
Lookup lookup_of(const Facts& facts, const Run& run, const loader::Search& search);

/// What the run had to take on trust.
std::vector<std::string> assumptions_of(const Facts& facts, const Run& run);

Candidate candidate(std::string path, std::optional<Rule> rule, Candidate::Result result, std::string reason);

}  // namespace elfcheck::report
