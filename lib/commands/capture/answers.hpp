// The reports that a snapshot must reproduce, however much private text it leaves out.
#pragma once

#include "facts/facts.hpp"
#include "target/opened.hpp"

namespace elfcheck::capture {

/// A check with the options that the snapshot is taken with, but for what it imports.
struct Inquiry {
  target::Question question = target::Question::plain;
  std::vector<std::string> imports;
};

/// The snapshot's own check first; then the default check, and the import of each package.
std::vector<Inquiry> inquiries_of(const target::RecordedTarget& recorded, const Facts& first);

/// For each inquiry, the whole report as JSON, or the reason why there is none. What `first` has read is
/// not read again.
std::vector<std::string> answers_to(const std::vector<Inquiry>& inquiries,
                                    const target::RecordedTarget& recorded, const Facts& first);

/// What the subject's processes see, once the container runtime has started it.
Subject started(const target::RecordedTarget& recorded, target::Question question);

}  // namespace elfcheck::capture
