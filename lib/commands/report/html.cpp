// One self-contained page. It has no script, and its policy forbids any script and any request.
#include "report/html.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <span>

#include "report/formats.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace elfcheck::report {
namespace {

// A whole image has thousands of healthy scenarios, which would make the page too large to open.
constexpr std::size_t kMaxHealthyGraphs = 40;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>elfcheck report</title>
<style>
:root { color-scheme: light dark; --ink: #1c2128; --faint: #636c76; --line: #c5ccd3; --page: #fff; --panel: #f5f7f9;
  --error: #c21f30; --warning: #945f00; --note: #0b62c4; --good: #17753a; }
@media (prefers-color-scheme: dark) { :root { --ink: #e3e8ee; --faint: #98a2ad; --line: #444c56; --page: #11151b;
  --panel: #1a2029; --error: #ff7b80; --warning: #e0ae45; --note: #6cb2ff; --good: #56d076; } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--page); margin: 2em; }
code, svg text, pre { font: 12px ui-monospace, "DejaVu Sans Mono", monospace; overflow-wrap: anywhere; }
pre { white-space: pre-wrap; margin: .2em 0; }
article { border-left: 4px solid var(--tone); background: var(--panel); padding: .1em 1em .6em; margin: 1em 0; }
.error { --tone: var(--error); } .warning { --tone: var(--warning); } .note { --tone: var(--note); }
a { color: inherit; } li { margin: .3em 0; } details details { margin-left: 1em; }
h3 span, li > b { color: var(--tone); } small, dt { color: var(--faint); } .verified { color: var(--good); }
dl { display: grid; grid-template-columns: 6em 1fr; gap: .3em 1em; margin: 0; } dd { margin: 0; min-width: 0; }
summary { cursor: pointer; padding: .2em 0; } .graph { overflow-x: auto; }
svg path { fill: none; } svg text { fill: var(--ink); white-space: pre; } svg circle { fill: var(--faint); }
.edge { stroke: var(--line); } .dlopen { stroke-dasharray: 4 3; } .edge.failing { stroke: var(--error); stroke-width: 2; }
.clash { stroke: var(--error); stroke-width: 2; stroke-dasharray: 2 3; }
.need { stroke: var(--note); display: none; } .row:hover .need { display: inline; }
.row rect { fill: transparent; } .row:hover rect { fill: var(--line); opacity: .3; }
svg .via, svg .folder { fill: var(--faint); } svg .shadowed { fill: var(--warning); font-style: italic; }
.row.failing text, .row.failing circle { fill: var(--error); } .row.failing .name { font-weight: bold; }
</style></head><body>
)";

std::string code(std::string_view text) { return "<code>" + html_text(text) + "</code>"; }
std::string aside(const std::string& text) {
  return text.empty() ? "" : "<br><small>" + html_text(text) + "</small>";
}

std::string entry(std::string_view label, const std::string& markup) {
  return markup.empty() ? "" : fmt::format("<dt>{}</dt><dd>{}</dd>\n", html_text(label), markup);
}

std::string symbols_html(const Finding& finding) {
  std::string html;
  for (const MissingSymbol& symbol : finding.symbols) {
    html += "<div>" + code(symbol.name) + aside(symbol.demangled) + "</div>";
  }
  return finding.symbols.size() <= 3 ? html
                                     : fmt::format("<details><summary>{} symbols</summary>{}</details>",
                                                   finding.symbols.size(), html);
}

std::string fix_html(const Fix& fix, CommandsShown& commands) {
  return entry("fix", html_text(fix.description) +
                          (fix.verified ? " <b class=\"verified\">verified</b>"
                                        : fmt::format(" <small>{}</small>", verdict_of(fix))) +
                          aside(fix.leaves) +
                          (fix.command.empty() ? ""
                           : commands.is_repeat(fix.command)
                               ? aside("The command is shown above.")
                               : aside(commands.heading) + "<pre>" + html_text(fix.command) + "</pre>"));
}

std::string finding_html(const Finding& finding, std::size_t number, CommandsShown& commands) {
  std::string html =
      fmt::format("<article class=\"{0}\" id=\"f{3}\"><h3><span>{4} {0}: {1}</span> {2}</h3><dl>\n",
                  name_of(finding.severity), html_text(finding.code), html_text(finding.message), number,
                  name_of(finding.status));
  html += entry("because", html_text(finding.caused_by));
  html += entry("scenario", html_text(finding.scenario)) + entry("when", html_text(finding.when));
  if (!finding.source_file.empty()) {
    html += entry("source", code(fmt::format("{}:{}", finding.source_file, finding.source_line)));
  }
  std::string seen = contains(finding.program_message, finding.loader_message)
                         ? ""
                         : "<pre>" + html_text(finding.loader_message) + "</pre>";
  for (const std::string_view line : split(finding.program_message, "\n")) {
    seen += "<pre>" + html_text(line) + "</pre>";
  }
  html += entry("you see", seen) + entry("symbols", symbols_html(finding));
  for (const InvolvedFile& file : finding.files) {
    html += entry(
        file.role,
        code(file.path) +
            aside(file.release + (file.release.empty() || file.owner.empty() ? "" : ", from ") + file.owner) +
            aside(file.chosen_because.empty() ? "" : "Chosen because " + file.chosen_because) +
            aside(file.layer));
  }
  for (const std::string& evidence : finding.evidence) {
    html += entry("note", html_text(evidence));
  }
  for (const Fix& fix : finding.fixes) {
    html += fix_html(fix, commands);
  }
  for (const RejectedFix& fix : finding.rejected_fixes) {
    html += entry("rejected", html_text(fix.description) + aside(fix.reason));
  }
  return html + "</dl></article>\n";
}

/// The target, the options and the causes, each of which links to its findings.
std::string overview_html(const Report& report, CommandsShown& commands) {
  const auto codes = [](const std::vector<std::string>& words) {
    std::vector<std::string> each;
    std::ranges::transform(words, std::back_inserter(each), code);
    return join(each, "<br>");
  };
  const std::vector<std::vector<std::size_t>> members = members_of_groups(report);
  std::string items;
  for (std::size_t i = 0; i < report.findings.size(); ++i) {
    const Finding& finding = report.findings[i];
    const std::size_t group = finding.group.value_or(members.size());
    const bool is_grouped = group < members.size();
    if (finding.severity != Severity::note && (is_grouped ? members[group][0] == i : counts(finding))) {
      const bool has_fix = is_grouped && report.groups[group].fix;
      items += fmt::format(
          "<li class=\"{0}\"><b>{0}</b> <a href=\"#f{1}\">{2}</a>{3}{4}</li>\n", name_of(finding.severity), i,
          html_text(is_grouped ? report.groups[group].cause : finding.message),
          is_grouped ? fmt::format(" <small>{} findings</small>", members[group].size()) : "",
          has_fix ? "<dl>" + fix_html(*report.groups[group].fix, commands) + "</dl>" : "");
    }
  }
  std::string html =
      "<dl>" + entry("target", codes(report.targets)) +
      entry("options", report.options.empty() && !report.targets.empty() ? "none" : codes(report.options)) +
      "</dl>\n";
  html += items.empty() ? "" : "<h2>Causes</h2>\n<ol>\n" + items + "</ol>\n";
  if (const std::optional<JointFix>& joint = report.joint_fix) {
    html += fmt::format("<h2>The fewest fixes <small>{}</small></h2>\n<dl>",
                        joint->verified ? "verified together" : html_text(joint->leaves));
    std::ranges::for_each(joint->fixes, [&](const Fix& fix) { html += fix_html(fix, commands); });
    html += "</dl>\n";
  }
  return html;
}

/// The first finding of a group is open, and the others are folded beneath it.
std::string findings_html(const Report& report, CommandsShown& commands) {
  const std::vector<std::vector<std::size_t>> members = members_of_groups(report);
  std::string html;
  for (std::size_t i = 0; i < report.findings.size(); ++i) {
    const std::size_t group = report.findings[i].group.value_or(members.size());
    if (group >= members.size() || members[group][0] == i) {
      html += finding_html(report.findings[i], i, commands);
    }
    if (group < members.size() && members[group][0] == i && members[group].size() > 1) {
      html += fmt::format("<details><summary>{} more with this cause</summary>", members[group].size() - 1);
      for (const std::size_t other : std::span(members[group]).subspan(1)) {
        html += finding_html(report.findings[other], other, commands);
      }
      html += "</details>\n";
    }
  }
  return html;
}

/// The failing chains alone, and the whole graph folded beneath them.
std::string graph_html(const Scenario& scenario, const std::vector<const Finding*>& findings) {
  const auto drawn = [&](std::vector<TreeRow> rows) {
    return "<div class=\"graph\">" + graph_svg(scenario, std::move(rows), findings) + "</div>";
  };
  std::vector<TreeRow> failing = failing_rows(scenario, findings);
  const std::string whole = drawn(tree_rows(scenario, false));
  return failing.empty()
             ? whole
             : drawn(std::move(failing)) + "<details><summary>All its files</summary>" + whole + "</details>";
}

std::string calls_html(const Scenario& scenario) {
  std::string items;
  for (const DlopenCall& call : scenario.dlopens) {
    items += is_possible(call) ? "<li>" + html_text(describe_call(call)) + "</li>" : "";
  }
  return items.empty()
             ? ""
             : "<details><summary>Calls that its files may make</summary><ul>" + items + "</ul></details>";
}

std::string graphs_html(const Report& report) {
  std::string failing;
  std::string healthy;
  std::size_t healthy_count = 0;
  for (const Scenario& scenario : report.scenarios) {
    const std::vector<const Finding*> findings = findings_in(report, scenario);
    const bool fails = !findings.empty() && findings[0]->severity != Severity::note;
    if (fails || ++healthy_count <= kMaxHealthyGraphs) {
      const bool is_open = (fails && failing.empty()) || report.scenarios.size() == 1;
      (fails ? failing : healthy) +=
          fmt::format("<details{}><summary>{} <small>{} files{}</small></summary>{}{}</details>\n",
                      is_open ? " open" : "", html_text(scenario.name), scenario.loaded.size(),
                      fails ? fmt::format(", {}", name_of(findings[0]->severity)) : "",
                      graph_html(scenario, findings), calls_html(scenario));
    }
  }
  if (healthy_count > kMaxHealthyGraphs) {
    healthy += fmt::format("<p>{} more scenarios without a problem are not drawn.</p>\n",
                           healthy_count - kMaxHealthyGraphs);
  }
  return "<h2>What loads</h2>\n<p><small>Each file hangs from the one that loaded it, by a dashed line for "
         "dlopen. "
         "Red marks the failing chain, and amber a copy that is shadowed. Point at a row to see all that it "
         "needs."
         "</small></p>\n" +
         failing + healthy;
}

std::string sentences_html(const std::string& heading, const std::vector<std::string>& sentences) {
  if (sentences.empty()) {
    return {};
  }
  std::string html = "<h2>" + heading + "</h2>\n<ul>\n";
  for (const std::string& sentence : sentences) {
    html += "<li>" + html_text(sentence) + "</li>\n";
  }
  return html + "</ul>\n";
}

}  // namespace

std::string html_text(std::string_view text) {
  std::string escaped = escape_unprintable(text);
  for (const auto& [from, to] : {std::pair("&", "&amp;"), std::pair("<", "&lt;"), std::pair(">", "&gt;"),
                                 std::pair("\"", "&quot;"), std::pair("'", "&#39;")}) {
    escaped = replace_all(escaped, from, to);
  }
  return escaped;
}

std::string to_html(const Report& report) {
  std::string html(kHead);
  html +=
      "<h1>elfcheck: " +
      html_text(report.command == "check" || report.command == "diff" ? summary_of(report) : report.command) +
      "</h1>\n";
  if (const std::string extent = extent_of(report); !extent.empty()) {
    html += "<p>" + html_text(extent) + ".</p>\n";
  }
  CommandsShown commands(report);
  html += overview_html(report, commands);
  html += findings_html(report, commands);
  // The other commands' answers are tables of text, which gain nothing from markup.
  const std::string rest = to_text({.command = report.command == "ldd" ? "ldd" : "",
                                    .remarks = report.remarks,
                                    .lookups = report.lookups,
                                    .inventory = report.inventory,
                                    .listings = report.listings,
                                    .tables = report.tables,
                                    .changes = report.changes},
                                   {.detail = Style::Detail::verbose});
  for (const std::string_view line : split(rest, "\n")) {
    html += "<pre>" + html_text(replace_all(line, "\t", "    ")) + " </pre>\n";
  }
  html += report.scenarios.empty() ? "" : graphs_html(report);
  html += sentences_html("Not followed", gap_messages(report));
  html += sentences_html("Assumed", plain_assumptions(report));
  return html + "</body></html>\n";
}

}  // namespace elfcheck::report
