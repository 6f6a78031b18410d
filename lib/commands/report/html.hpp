// The pieces of the HTML report.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "elfcheck/report.hpp"
#include "report/formats.hpp"

namespace elfcheck::report {

/// Safe as content and in a quoted attribute.
std::string html_text(std::string_view text);

/// The scenario's dependency graph as inline SVG, with the findings' chains and the shadowed copies marked.
std::string graph_svg(const Scenario& scenario, std::vector<TreeRow> rows,
                      const std::vector<const Finding*>& findings);

}  // namespace elfcheck::report
