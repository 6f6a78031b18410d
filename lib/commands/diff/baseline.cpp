#include "diff/baseline.hpp"

#include <nlohmann/json.hpp>

#include "archive/decompress.hpp"
#include "archive/failure_context.hpp"
#include "check/check.hpp"
#include "diff/matching.hpp"
#include "fs/host.hpp"
#include "logs/cleaning.hpp"
#include "support/failure.hpp"

namespace elfcheck::commands {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kMaxSize = std::size_t{256} << 20;

std::string read_text(const std::string& path) {
  const auto file = fs::View(fs::host_filesystem(), fs::host_working_directory()).open(path);
  if (!file) {
    throw Failure(describe(file.error()));
  }
  const auto packed = archive::file_stream(*file);
  archive::Cursor cursor(*packed);
  const archive::Limits limits;
  const auto plain = archive::decompressed(cursor, limits);
  std::string text;
  for (std::string_view chunk = plain->next(); !chunk.empty(); chunk = plain->next()) {
    if (text.append(chunk).size() > kMaxSize) {
      throw Failure("larger than 256 MiB");
    }
  }
  return logs::decode(text);
}

Finding finding_in(const Json& entry) {
  const std::string severity = entry.at("severity");
  Finding finding{.code = entry.at("code"),
                  .severity = severity == "error"     ? Severity::error
                              : severity == "warning" ? Severity::warning
                                                      : Severity::note};
  for (const auto& [key, field] : {std::pair("scenario", &Finding::scenario),
                                   {"message", &Finding::message},
                                   {"object", &Finding::object},
                                   {"library", &Finding::library},
                                   {"symbol", &Finding::symbol},
                                   {"version", &Finding::version},
                                   {"provider", &Finding::provider},
                                   {"loader_message", &Finding::loader_message},
                                   {"place", &Finding::place}}) {
    finding.*field = entry.value(key, "");
  }
  finding.also_in = entry.value("also_in", std::vector<std::string>());
  if (entry.contains("symbols")) {
    for (const Json& symbol : entry["symbols"]) {
      finding.symbols.push_back(
          {symbol.at("name"), symbol.value("demangled", ""), symbol.value("version", "")});
    }
  }
  return finding;
}

/// Its findings and gaps, and the names of its scenarios.
Report read_baseline(const std::string& path) {
  try {
    const Json report = Json::parse(read_text(path));
    if (!report.contains("schema") || !report.contains("findings") || !report["findings"].is_array()) {
      throw Failure("not a report that --format json wrote");
    }
    if (report["schema"] != 1) {
      throw Failure("a report of a later release of elfcheck");
    }
    Report baseline;
    for (const Json& entry : report["findings"]) {
      if (entry.value("status", "") != "fixed") {
        baseline.findings.push_back(finding_in(entry));
      }
    }
    for (const Json& entry : report.value("scenarios", Json::array())) {
      baseline.scenarios.push_back({entry.at("name")});
    }
    for (const Json& entry : report.value("gaps", Json::array())) {
      baseline.gaps.push_back({.reason = entry.at("reason"), .file = entry.value("file", "")});
    }
    return baseline;
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw Failure("not a report that --format json wrote:" +
                  std::string(cause.substr(cause.find(']') + 1, 200)));
  }
}

}  // namespace

Report check_against_baseline(const Facts& facts) {
  const std::string& path = facts.options.baseline;
  if (path.empty()) {
    return check(facts);
  }
  Report accepted = archive::naming("--baseline " + path, [&] { return read_baseline(path); });
  Report report = check(facts);
  compare_findings(std::move(accepted), report);
  return report;
}

}  // namespace elfcheck::commands
