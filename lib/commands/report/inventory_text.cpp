// The inventory in 100 columns, unless a path alone is longer.
#include <fmt/format.h>

#include "report/terminal.hpp"
#include "support/text.hpp"

namespace elfcheck::report {
namespace {

constexpr std::size_t kWidth = 100;
constexpr std::string_view kIndent = "    ";

void write_wrapped(Terminal& out, std::string_view text) {
  while (!text.empty()) {
    const std::size_t room = kWidth - kIndent.size();
    const std::size_t blank = text.rfind(' ', room);
    const std::size_t end = text.size() <= room               ? text.size()
                            : blank != std::string_view::npos ? blank
                                                              : std::min(text.find(' '), text.size());
    out.put(kIndent).line(text.substr(0, end), Ink::faint);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

}  // namespace

void write_inventory(Terminal& out, const Report& report) {
  if (report.inventory.empty()) {
    return;
  }
  out.line(fmt::format("  {:<24} {:<14} {}", "component", "version", "status (* wins)"), Ink::faint);
  for (const Component& row : report.inventory) {
    const bool is_file = row.version.empty() && row.path.ends_with("/" + row.name);
    out.put(row.wins ? "* " : "  ", Ink::green).put(fmt::format("{:<24} ", row.name), Ink::bold);
    out.line(trim(fmt::format("{:<14} {}",
                              is_file               ? "-"
                              : row.version.empty() ? "unknown"
                                                    : row.version,
                              row.remark)));
    if (!row.path.empty()) {
      out.put(kIndent).line(row.path);
    }
    std::vector<std::string> details;
    for (const auto& [label, text] : {std::pair("from ", row.owner),
                                      {"version read from ", row.version_source},
                                      {"code for ", join(row.gpu_code.cubin, " ")},
                                      {"PTX for ", join(row.gpu_code.ptx, " ")}}) {
      if (!text.empty()) {
        details.push_back(label + text);
      }
    }
    write_wrapped(out, join(details, "; "));
  }
}

}  // namespace elfcheck::report
