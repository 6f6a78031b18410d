// The report's own JSON, which docs/json.md describes.
#include <fmt/core.h>

#include "report/formats.hpp"
#include "report/json_parts.hpp"
#include "support/text.hpp"

namespace elfcheck::report {
namespace {

constexpr int kSchema = 1;

Json fix_json(const Fix& fix) {
  Json object = object_of({{"description", fix.description}, {"command", fix.command}});
  for (const auto& [name, value] : fix.env) {
    object["env"][name] = value ? Json(*value) : Json();
  }
  object["verified"] = fix.verified;
  put(object, {{"leaves", &fix.leaves}});
  for (const Change& change : fix.changes) {
    object["changes"].push_back(object_of({{"kind", kChangeKinds.at(static_cast<std::size_t>(change.kind))},
                                           {"target", change.target},
                                           {"value", change.value}}));
  }
  return object;
}

Json call_json(const DlopenCall& call) {
  Json object = object_of({{"caller", call.caller}});
  object["name"] = call.name.empty() ? Json() : Json(call.name);
  object["origin"] = call.origin;
  object["path"] = call.path.empty() ? Json() : Json(call.path);
  return object;
}

Json loaded_json(const LoadedFile& file) {
  Json entry = object_of({{"name", file.name}, {"path", file.path}, {"via", file.via}, {"by", file.by}});
  put(entry, {{"owner", &file.owner}});
  if (file.rolled_back) {
    entry["rolled_back"] = true;
  }
  if (!file.shadowed.empty()) {
    entry["shadowed"] = file.shadowed;
  }
  return entry;
}

Json scenario_json(const Scenario& scenario, bool with_graph) {
  Json object = object_of({{"name", scenario.name}});
  Json& loaded = object["loaded"] = Json::array();
  for (const LoadedFile& file : scenario.loaded) {
    if (!file.path.empty()) {
      loaded.push_back(loaded_json(file));
    }
  }
  if (with_graph) {
    const auto path_of = [&](std::size_t file) {
      return file < scenario.loaded.size() ? scenario.loaded[file].path : "";
    };
    object["edges"] = list_of(scenario.edges, [&](const Edge& edge) {
      Json entry = object_of({{"from", path_of(edge.from)}, {"name", edge.name}});
      entry["to"] = edge.to ? Json(path_of(*edge.to)) : Json();
      entry["dlopen"] = edge.dlopen;
      return entry;
    });
    object["dlopens"] = list_of(scenario.dlopens, call_json);
    object["possible"] = list_of(scenario.possible, loaded_json);
    object["cycles"] =
        list_of(cycles_of(scenario), [&](const auto& cycle) { return list_of(cycle, path_of); });
  }
  return object;
}

Json lookup_json(const Lookup& lookup) {
  Json object = object_of({{"scenario", lookup.scenario},
                           {"name", lookup.name},
                           {"kind", lookup.is_symbol ? "symbol" : "library"}});
  put(object, {{"demangled", &lookup.demangled}, {"version", &lookup.version}});
  object["chain"] = lookup.chain;
  object["candidates"] = list_of(lookup.candidates, [](const Candidate& tried) {
    return object_of(
        {{"path", tried.path}, {"via", tried.via}, {"outcome", tried.outcome}, {"reason", tried.reason}});
  });
  object["result"] = lookup.result.empty() ? Json() : Json(lookup.result);
  return object;
}

Json component_json(const Component& component) {
  Json object =
      object_of({{"component", component.name},
                 {"version", component.version.empty() ? std::string_view("unknown") : component.version},
                 {"version_source", component.version_source},
                 {"path", component.path},
                 {"owner", component.owner},
                 {"remark", component.remark}});
  object["wins"] = component.wins;
  if (!component.gpu_code.empty()) {
    object["gpu_code"] = gpu_code_json(component.gpu_code);
  }
  return object;
}

Json listing_json(const Listing& listing) {
  Json object = object_of({{"path", listing.path}, {"text", listing.text}});
  object["complete"] = listing.complete;
  put(object, {{"error", &listing.error}});
  return object;
}

Json change_json(const ChangedLibrary& change) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  const auto side = [&](const std::optional<Resolved>& file) {
    return file ? Json{{"path", file->path},
                       {"release", or_null(file->release)},
                       {"owner", or_null(file->owner)}}
                : Json();
  };
  return {{"name", change.name}, {"old", side(change.before)}, {"new", side(change.after)}};
}

void add_roots(const Report& report, Json& document) {
  const std::vector<std::vector<std::size_t>> members = members_of_groups(report);
  for (std::size_t i = 0; i < members.size(); ++i) {
    Json group{{"cause", report.groups[i].cause}, {"findings", members[i]}};
    if (report.groups[i].fix) {
      group["fix"] = fix_json(*report.groups[i].fix);
      group["fix_ends"] = report.groups[i].fix_ends;
    }
    document["groups"].push_back(std::move(group));
  }
  if (const std::optional<JointFix>& joint = report.joint_fix) {
    document["joint_fix"] = {{"fixes", list_of(joint->fixes, fix_json)}, {"verified", joint->verified}};
    put(document["joint_fix"], {{"leaves", &joint->leaves}});
  }
}

void add_needs(const Report& report, Json& document) {
  document["files"] = list_of(report.files, [](const NeededFile& file) {
    Json entry{{"path", file.path}, {"size", file.size}, {"reason", file.reason}, {"certain", file.certain}};
    put(entry, {{"link", &file.link}});
    if (file.outside) {
      entry["outside"] = true;
    }
    if (file.package) {
      entry["package"] = file.package->name;
    }
    return entry;
  });
  document["least"] = Json::object();
  for (const Least& least : report.least) {
    document["least"][least.what] = least.version;
  }
  document["demands"] = list_of(report.least, [](const Least& least) {
    return Json{{"what", least.what},
                {"version", least.version},
                {"file", least.file},
                {"symbol", least.symbol},
                {"distributions", least.distributions}};
  });
  document["stray_paths"] = list_of(report.stray_paths, [](const StrayPath& stray) {
    return Json{{"file", stray.file}, {"entry", stray.entry}, {"relative", stray.is_relative}};
  });
}

Json table_json(const Table& table) {
  Json object = object_of({{"title", table.title}});
  object["columns"] = table.columns;
  object["rows"] = table.rows;
  return object;
}

}  // namespace

Json finding_json(const Finding& finding) {
  Json object = object_of({{"code", finding.code},
                           {"severity", name_of(finding.severity)},
                           {"scenario", finding.scenario},
                           {"message", finding.message}});
  put(object, {{"underlying_code", &finding.underlying_code},
               {"when", &finding.when},
               {"object", &finding.object},
               {"library", &finding.library},
               {"symbol", &finding.symbol},
               {"version", &finding.version},
               {"provider", &finding.provider},
               {"loader_message", &finding.loader_message},
               {"program_message", &finding.program_message},
               {"place", &finding.place},
               {"caused_by", &finding.caused_by},
               {"source_file", &finding.source_file}});
  if (finding.status != Status::uncompared) {
    object["status"] = name_of(finding.status);
  }
  if (finding.group) {
    object["group"] = *finding.group;
  }
  if (!finding.source_file.empty()) {
    object["source_line"] = finding.source_line;
  }
  object["also_in"] = finding.also_in;
  object["symbols"] = list_of(finding.symbols, [](const MissingSymbol& symbol) {
    Json entry = object_of({{"name", symbol.name}});
    put(entry, {{"demangled", &symbol.demangled}, {"version", &symbol.version}});
    return entry;
  });
  object["chain"] = finding.chain;
  object["files"] = list_of(finding.files, [](const InvolvedFile& file) {
    Json entry = object_of({{"role", file.role}, {"path", file.path}});
    put(entry, {{"release", &file.release},
                {"owner", &file.owner},
                {"chosen_because", &file.chosen_because},
                {"layer", &file.layer}});
    return entry;
  });
  object["evidence"] = finding.evidence;
  object["fixes"] = list_of(finding.fixes, fix_json);
  object["rejected_fixes"] = list_of(finding.rejected_fixes, [](const RejectedFix& fix) {
    return object_of({{"description", fix.description}, {"reason", fix.reason}});
  });
  return object;
}

Json gap_json(const Gap& gap) {
  Json object = object_of({{"reason", gap.reason}, {"scenario", gap.scenario}});
  object["cut_short"] = gap.cut_short;
  put(object, {{"file", &gap.file}});
  if (gap.line != 0) {
    object["line"] = gap.line;
  }
  object["message"] = gap.message;
  return object;
}

Json gpu_code_json(const GpuCode& code) { return {{"cubin", code.cubin}, {"ptx", code.ptx}}; }

std::string to_json(const Report& report, const Style& style) {
  Json document;
  document["schema"] = kSchema;
  document["command"] = report.command;
  document["verdict"] = name_of(report.verdict());
  document["assumptions"] = report.assumptions;
  document["gaps"] = list_of(report.gaps, gap_json);
  document["scenarios"] = list_of(report.scenarios, [&](const Scenario& scenario) {
    return scenario_json(scenario, style.view != Style::View::findings);
  });
  if (style.view != Style::View::findings) {
    document["dlopens"] = list_of(all_calls(report), call_json);
  }
  document["findings"] = list_of(report.findings, finding_json);
  add_roots(report, document);
  document["remarks"] = report.remarks;
  if (!report.warnings.empty()) {
    document["warnings"] = report.warnings;
  }
  if (report.command == "why") {
    document["lookups"] = list_of(report.lookups, lookup_json);
  } else if (report.command == "diff") {
    document["changes"] = list_of(report.changes, change_json);
  } else if (report.command == "inventory") {
    document["inventory"] = list_of(report.inventory, component_json);
  } else if (report.command == "ldd") {
    document["listings"] = list_of(report.listings, listing_json);
  } else if (report.command == "needs") {
    add_needs(report, document);
  } else if (report.command == "inspect") {
    document["tables"] = list_of(report.tables, table_json);
  }
  return dump(document);
}

}  // namespace elfcheck::report
