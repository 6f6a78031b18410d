// A snapshot holds what was read while it was taken, so its maker asks what its reader is likely to.
#pragma once

#include "facts/facts.hpp"
#include "target/opened.hpp"

namespace elfcheck::capture {

/// `first` are the facts of the question that the snapshot is taken with.
void ask_likely_questions(const target::RecordedTarget& recorded, const Facts& first);

/// The top-level modules that a snapshot of these facts is to answer `--import` of.
std::vector<std::string> modules_to_import(const Facts& facts);

}  // namespace elfcheck::capture
