// A Subject and its options as a snapshot's settings, and back.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "snapshot/snapshot.hpp"
#include "target/input.hpp"
#include "target/opened.hpp"

namespace elfcheck::target {

using Settings = std::vector<std::vector<std::string>>;

Settings settings_of(const RecordedTarget& recorded, const std::map<std::string, LayerChange>& layers);

RecordedTarget open_snapshot(const ArchiveInput& input, const Options& options, const Control& control);

/// Fills in the options that it was taken with. Throws Failure for a question that it cannot answer.
Subject replayed_subject(const RecordedTarget& recorded, Options& options);

/// The reverse of settings_of. Throws Failure.
RecordedTarget read_settings(const std::shared_ptr<const snapshots::Snapshot>& snapshot,
                             const std::string& name);

}  // namespace elfcheck::target
