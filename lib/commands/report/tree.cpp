// What loads, from where and by which rule, as an indented list.
#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "fs/path.hpp"
#include "report/formats.hpp"
#include "report/terminal.hpp"
#include "support/text.hpp"

namespace elfcheck::report {
namespace {

// Past this the indentation of a long chain would make the output quadratic.
constexpr std::size_t kMaxIndent = 40;
// A longer listing is folded, as nobody reads it through.
constexpr std::size_t kMaxRows = 200;
// The interpreter, the import and its use.
constexpr std::size_t kScenariosOfOneImport = 3;

void write_row(Terminal& out, const Scenario& scenario, const TreeRow& row) {
  if (!row.file) {
    out.put(row.edge->name).line(" => not loaded", Ink::red);
    return;
  }
  const LoadedFile& file = scenario.loaded[*row.file];
  if (row.is_repeat) {
    out.line(row.edge->name + " (loaded elsewhere)", Ink::faint);
    return;
  }
  if (row.edge != nullptr && !contains(row.edge->name, "/") && file.via != "assumed") {
    out.put(row.edge->name, Ink::bold).put(" => " + file.path);
  } else {
    out.put(file.path.empty() ? label_of(file) : file.path, Ink::bold);
  }
  if (row.depth > 0) {
    const auto call = std::ranges::find(scenario.dlopens, file.path, &DlopenCall::path);
    const bool is_opened = row.edge != nullptr && row.edge->dlopen;
    out.put(fmt::format(" [{}{}{}]", is_opened ? "dlopen, " : "", file.via,
                        is_opened && call != scenario.dlopens.end() ? ", from " + call->origin : ""),
            Ink::cyan);
  }
  out.put(file.rolled_back ? " (its dlopen fails)" : "", Ink::red);
  out.put(out.is_verbose() && !file.owner.empty() ? " " + file.owner : "", Ink::faint);
  out.line(file.shadowed.empty() ? "" : " shadows " + join(file.shadowed, ", "), Ink::yellow);
}

void write_rows(Terminal& out, const Scenario& scenario, const std::vector<TreeRow>& rows) {
  std::vector<bool> is_open;
  for (const TreeRow& row : rows) {
    is_open.resize(row.depth + 1);
    is_open[row.depth] = !row.is_last;
    std::string branches;
    for (std::size_t depth = 1; depth < std::min(row.depth, kMaxIndent); ++depth) {
      branches += is_open[depth] ? "│   " : "    ";
    }
    out.put(row.depth == 0 ? "" : branches + (row.is_last ? "└── " : "├── "), Ink::faint);
    write_row(out, scenario, row);
  }
}

/// Each scenario on a line, or just the chains of its findings.
void write_folded(Terminal& out, const Report& report) {
  std::size_t healthy = 0;
  for (const Scenario& scenario : report.scenarios) {
    const std::vector<TreeRow> rows = failing_rows(scenario, findings_in(report, scenario));
    if (rows.empty() && ++healthy > kMaxRows / 4) {
      continue;
    }
    out.put(scenario.name + ": ").line(fmt::format("{} files", scenario.loaded.size()), Ink::faint);
    if (rows.size() <= kMaxRows / 10 &&
        std::ranges::count(report.findings, scenario.name, &Finding::scenario) != 0) {
      write_rows(out, scenario, rows);
    }
  }
  out.line(
      fmt::format(
          "{}Only the chains that fail are drawn. -v draws every file, and --import MODULE one scenario.",
          healthy > kMaxRows / 4 ? fmt::format("{} more scenarios load. ", healthy - kMaxRows / 4) : ""),
      Ink::faint);
}

void write_tree(Terminal& out, const Scenario& scenario) {
  out.gap();
  out.line(scenario.name + ":");
  write_rows(out, scenario, tree_rows(scenario, out.is_verbose()));
  for (const DlopenCall& call : scenario.dlopens) {
    if (is_possible(call) ||
        (call.origin == "recipe" && std::ranges::count(scenario.loaded, call.path, &LoadedFile::path) == 0)) {
      out.line(describe_call(call), Ink::faint);
    }
  }
  for (const LoadedFile& file : scenario.possible) {
    if (std::ranges::count(scenario.dlopens, file.path, &DlopenCall::path) == 0) {
      out.line(fmt::format("{} would then need {} => {}", fs::name_of(file.by), file.name, file.path),
               Ink::faint);
    }
  }
  for (const std::vector<std::size_t>& cycle : cycles_of(scenario)) {
    std::vector<std::string> names;
    names.reserve(cycle.size());
    for (const std::size_t file : cycle) {
      names.push_back(label_of(scenario.loaded[file]));
    }
    out.put("cycle: ", Ink::faint).line(join(names, ", "));
  }
}

}  // namespace

std::vector<DlopenCall> all_calls(const Report& report) {
  std::vector<DlopenCall> calls;
  std::set<DlopenCall> seen;
  for (const Scenario& scenario : report.scenarios) {
    std::ranges::copy_if(scenario.dlopens, std::back_inserter(calls),
                         [&](const DlopenCall& call) { return seen.insert(call).second; });
  }
  return calls;
}

std::string describe_call(const DlopenCall& call) {
  const std::string result = call.name.empty() || contains(call.name, "*") ? ""
                             : call.path.empty()                           ? " => not there"
                                                                           : " => " + call.path;
  return fmt::format("{} may open {}{} [{}]", call.caller.empty() ? "the program" : fs::name_of(call.caller),
                     call.name.empty() ? "a library whose name is not known" : call.name, result,
                     call.origin);
}

std::vector<TreeRow> tree_rows(const Scenario& scenario, bool with_repeats) {
  const std::size_t count = scenario.loaded.size();
  if (count == 0) {
    return {};
  }
  std::vector<std::vector<TreeRow>> children(count);
  std::vector<bool> is_placed(count);
  is_placed[0] = true;
  for (const Edge& edge : scenario.edges) {
    if (edge.from >= count || edge.to.value_or(0) >= count) {
      continue;
    }
    const bool is_repeat = edge.to && (is_placed[*edge.to] || !is_placed[edge.from]);
    if (!is_repeat || with_repeats) {
      children[edge.from].push_back({.edge = &edge, .file = edge.to, .is_repeat = is_repeat});
    }
    if (edge.to && !is_repeat) {
      is_placed[*edge.to] = true;
    }
  }
  for (std::size_t file = 0; file < count; ++file) {
    if (!is_placed[file]) {
      children[0].push_back({.file = file});
    }
  }
  std::vector<TreeRow> rows;
  for (std::vector<TreeRow> pending{{.file = 0, .is_last = true}}; !pending.empty();) {
    const TreeRow row = rows.emplace_back(pending.back());
    pending.pop_back();
    if (row.file && !row.is_repeat) {
      const std::vector<TreeRow>& own = children[*row.file];
      for (auto child = own.rbegin(); child != own.rend(); ++child) {
        pending.push_back({row.depth + 1, child->edge, child->file, child->is_repeat, child == own.rbegin()});
      }
    }
  }
  return rows;
}

std::vector<TreeRow> failing_rows(const Scenario& scenario, const std::vector<const Finding*>& findings) {
  StringSet involved;
  for (const Finding* finding : findings) {
    if (finding->severity != Severity::note) {
      involved.insert({finding->object, finding->provider, finding->library});
    }
  }
  involved.erase("");
  const std::vector<TreeRow> all = involved.empty() ? std::vector<TreeRow>() : tree_rows(scenario, false);
  std::vector<TreeRow> kept;
  // Going up from the end, a row is the parent of the last one kept if it is less deep.
  std::vector<bool> has_later_sibling;
  for (auto row = all.rbegin(); row != all.rend(); ++row) {
    if ((!kept.empty() && row->depth < kept.back().depth) ||
        involved.contains(row->file ? scenario.loaded[*row->file].path : row->edge->name)) {
      has_later_sibling.resize(row->depth + 1);
      kept.emplace_back(*row).is_last = !has_later_sibling.back();
      has_later_sibling.back() = true;
    }
  }
  std::ranges::reverse(kept);
  return kept;
}

std::string to_tree(const Report& report, const Style& style) {
  Terminal out(style);
  std::size_t rows = 0;
  for (const Scenario& scenario : report.scenarios) {
    rows += scenario.loaded.size();
  }
  if (rows > kMaxRows && report.scenarios.size() > kScenariosOfOneImport && !out.is_verbose()) {
    write_folded(out, report);
  } else {
    std::ranges::for_each(report.scenarios, [&](const Scenario& scenario) { write_tree(out, scenario); });
  }
  out.gap();
  for (const Finding& finding : report.findings) {
    out.put(fmt::format("{}[{}]", name_of(finding.severity), finding.code), ink_of(finding.severity));
    out.line(": " + (finding.loader_message.empty() ? finding.message : finding.loader_message));
  }
  write_assumptions(out, report);
  return out.take();
}

}  // namespace elfcheck::report
