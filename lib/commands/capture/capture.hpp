// Takes a snapshot: runs the analysis over a recording filesystem, and keeps what was asked of it.
#pragma once

#include "elfcheck/report.hpp"
#include "snapshot/snapshot.hpp"
#include "support/control.hpp"
#include "target/opened.hpp"

namespace elfcheck::capture {

struct Capture {
  snapshots::Snapshot snapshot;
  /// The check of the target itself.
  Report report;
  /// False if that check needs more private text than could be told from the rest.
  bool replays_the_same = true;
};

Capture capture(const target::Opened& opened, Options options, const Control& control);

}  // namespace elfcheck::capture
