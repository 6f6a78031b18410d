#include "api/request.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <span>

#include "report/json_parts.hpp"
#include "support/failure.hpp"
#include "support/text.hpp"

namespace elfcheck::api {
namespace {

using Json = nlohmann::json;

Json parse(const char* text) { return Json::parse(text == nullptr ? "" : text, nullptr, false); }

/// Takes keys out of an object, so that what is left over is known to be misspelt.
class Keys {
 public:
  Keys(Json object, std::string name) : object_(std::move(object)), name_(std::move(name)) {
    if (!object_.is_object()) {
      throw Failure(name_ + ": expected a JSON object");
    }
  }

  Json take(const char* key) {
    Json value = std::move(object_[key]);
    object_.erase(key);
    return value;
  }

  template <typename T>
  void read(const char* key, T& field) {
    const Json value = take(key);
    try {
      if (!value.is_null()) {
        value.get_to(field);
      }
    } catch (const Json::type_error&) {
      throw Failure(name_ + ": \"" + key + "\" has the wrong type");
    }
  }

  void read(const char* key, std::optional<std::string>& field) {
    if (object_[key].is_null()) {
      take(key);
    } else {
      read(key, field.emplace());
    }
  }

  /// The names are in the order of the enumeration.
  template <typename Enum>
  void choose(const char* key, std::span<const std::string_view> names, Enum& field) {
    std::string name(names[static_cast<std::size_t>(field)]);
    read(key, name);
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw Failure(name_ + ": \"" + key + "\" is none of " + join({names.begin(), names.end()}, ", "));
    }
    field = static_cast<Enum>(found - names.begin());
  }

  void require_all_taken() const {
    if (!object_.empty()) {
      throw Failure(name_ + ": unknown key \"" + object_.begin().key() + "\"");
    }
  }

 private:
  Json object_;
  std::string name_;
};

std::vector<Dlopen> read_calls(Json list) {
  if (!list.is_array()) {
    throw Failure("options: \"dlopen\" has the wrong type");
  }
  std::vector<Dlopen> calls;
  for (Json& item : list) {
    Keys keys(std::move(item), "options: dlopen");
    Dlopen& call = calls.emplace_back();
    keys.read("name", call.name);
    keys.read("lazy", call.lazy);
    keys.read("global", call.global);
    keys.read("deepbind", call.deepbind);
    keys.read("noload", call.noload);
    keys.read("from", call.from);
    keys.require_all_taken();
    if (call.name.empty()) {
      throw Failure("options: dlopen: a step has no \"name\"");
    }
  }
  return calls;
}

void take_options(Keys& keys, Options& options) {
  if (Json calls = keys.take("dlopen"); !calls.is_null()) {
    options.dlopen = read_calls(std::move(calls));
  }
  keys.read("targets", options.targets);
  keys.read("root", options.root);
  keys.read("environment", options.environment);
  keys.read("working_directory", options.working_directory);
  keys.read("library_path", options.library_path);
  keys.read("preload", options.preload);
  keys.read("imports", options.imports);
  keys.read("recipe_files", options.recipe_files);
  keys.read("built_in_recipes", options.built_in_recipes);
  keys.read("read_all_code", options.read_all_code);
  keys.read("driver", options.driver);
  keys.read("gpus", options.gpus);
  keys.read("with_own_source", options.with_own_source);
  keys.read("find_links", options.find_links);
  keys.read("list_used_files", options.list_used_files);
  keys.read("whole_files", options.whole_files);
  if (const Json additions = keys.take("additions"); !additions.is_null()) {
    options.additions.clear();
    for (const Json& item : additions) {
      Keys each(item, "options: additions");
      each.read("source", options.additions.emplace_back().source);
      each.read("destination", options.additions.back().destination);
      each.require_all_taken();
    }
  }
  keys.read("baseline", options.baseline);
  keys.read("cpu", options.cpu);
  keys.read("secure", options.secure);
  keys.read("platform", options.platform);
  keys.read("tag", options.tag);
  keys.read("all", options.all);
  keys.read("scratch_directory", options.scratch_directory);
  keys.read("ignore", options.ignore);
  keys.read("find_fixes", options.find_fixes);
  if (const Json jobs = keys.take("jobs"); jobs.is_number_unsigned()) {
    jobs.get_to(options.jobs);
  } else if (!jobs.is_null()) {
    throw Failure("options: \"jobs\" is not a count");
  }
  keys.choose("parser", std::array<std::string_view, 2>{"builtin", "lief"}, options.parser);
}

}  // namespace

Options read_options(const char* text) {
  Keys keys(parse(text), "options");
  Options options;
  take_options(keys, options);
  keys.require_all_taken();
  return options;
}

Request read_request(const char* text, Options options) {
  Keys keys(parse(text), "request");
  Request request{std::move(options)};
  take_options(keys, request.options);
  keys.read("command", request.command);
  keys.read("name", request.name);
  keys.read("log", request.log);
  keys.read("output", request.output);
  keys.read("scenario", request.scenario);
  keys.read("paths", request.paths);
  keys.read("data_relocations", request.ldd.data_relocations);
  keys.read("function_relocations", request.ldd.function_relocations);
  keys.read("unused", request.ldd.unused);
  request.needs.unused = request.ldd.unused;
  keys.read("copy_to", request.needs.copy_to);
  keys.read("versions", request.ldd.versions);
  keys.choose("format", std::array<std::string_view, 4>{"text", "json", "sarif", "html"},
              request.style.format);
  keys.require_all_taken();
  if (request.command == "tree" || request.command == "graph") {
    request.style.view =
        std::exchange(request.command, "check") == "tree" ? Style::View::tree : Style::View::graph;
    request.options.read_all_code = true;
  }
  return request;
}

std::vector<Change> read_changes(const char* text) {
  Json list = parse(text);
  if (!list.is_array()) {
    throw Failure("changes: expected a JSON list");
  }
  std::vector<Change> changes;
  for (Json& item : list) {
    if (!item.contains("kind")) {
      throw Failure("changes: one has no \"kind\"");
    }
    Keys keys(std::move(item), "changes");
    Change& change = changes.emplace_back();
    keys.choose("kind", report::kChangeKinds, change.kind);
    keys.read("target", change.target);
    keys.read("value", change.value);
    keys.require_all_taken();
  }
  return changes;
}

}  // namespace elfcheck::api
