// A package that did not come from an index must not be installed again by its name: anyone may own that
// name.
#pragma once

#include <string>
#include <string_view>

#include "fs/view.hpp"

namespace elfcheck::installed {

/// Where a distribution was installed from, as its direct_url.json says (PEP 610).
struct Origin {
  enum class Kind {
    index,
    /// A wheel, an archive or a folder, at `path`.
    local,
    /// The folder at `path`, installed with --editable.
    editable,
    /// A URL, which may hold credentials anywhere and so is not kept; or a place that is not known.
    elsewhere,
  };
  Kind kind = Kind::index;
  std::string path;

  auto operator<=>(const Origin&) const = default;
};

/// `record` is the text of the dist-info's RECORD.
Origin read_origin(const fs::View& view, const std::string& dist_info, std::string_view record);

}  // namespace elfcheck::installed
