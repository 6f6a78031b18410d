#include "target/snapshot_subject.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "archive/failure_context.hpp"
#include "cuda/gpus.hpp"
#include "image/build_step.hpp"
#include "snapshot/format.hpp"
#include "target/variables.hpp"

namespace elfcheck::target {
namespace {

using Fields = std::vector<std::string>;
using LayerChanges = std::map<std::string, LayerChange>;

/// A setting with one text. Formats 1 and 2 have it as a variable with another name, followed for a target's
/// setting by that target's number.
template <typename Owner>
struct TextSetting {
  std::string_view keyword;
  std::string_view old_variable;
  std::string Owner::* field;
};

constexpr auto kSubjectTexts =
    std::to_array<TextSetting<Subject>>({{"failing-command", "_", &Subject::entry_command},
                                         {"user", "_user", &Subject::user},
                                         {"unknown-user", "", &Subject::unknown_user},
                                         {"root-folder", "_root", &Subject::root_folder}});
constexpr auto kTargetTexts = std::to_array<TextSetting<Target>>(
    {{"script", "_script", &Target::script}, {"main-module", "_module", &Target::main_module}});

constexpr std::array<std::pair<std::string_view, bool Target::*>, 2> kTargetFlags = {
    {{"named", &Target::is_named}, {"starts-programs", &Target::starts_programs}}};

constexpr std::array<std::pair<std::string_view, bool Subject::*>, 3> kFlags = {
    {{"entry-may-start", &Subject::entry_may_start},
     {"runs-ldconfig", &Subject::runs_ldconfig},
     {"script-sets-paths", &Subject::script_sets_paths}}};

// In the order of the enumerations.
constexpr std::array<std::string_view, 3> kPlaces = {"host", "root", "image"};
constexpr std::array<std::string_view, 3> kQuestions = {"plain", "imports", "dlopen"};
constexpr std::array<std::string_view, 6> kStops = {"refusal",         "unset-variable", "missing-file",
                                                    "missing-command", "unsupported",    "failure"};
constexpr std::array<std::string_view, 6> kKinds = {"elf-file",      "folder",     "python-environment",
                                                    "site-packages", "whole-tree", "node-modules"};

constexpr std::array<std::pair<std::string_view, bool Dlopen::*>, 4> kDlopenFlags = {
    {{"lazy", &Dlopen::lazy},
     {"global", &Dlopen::global},
     {"deepbind", &Dlopen::deepbind},
     {"noload", &Dlopen::noload}}};

template <typename Enum>
Enum parse_name(std::span<const std::string_view> names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw Failure("an unknown setting: " + name);
  }
  return static_cast<Enum>(found - names.begin());
}

std::string absolute(const std::string& path) {
  if (!path.starts_with('/')) {
    throw Failure("a path that is not absolute: " + path);
  }
  return path;
}

void add_options(Settings& settings, const Options& options) {
  for (const Dlopen& step : options.dlopen) {
    Fields& fields = settings.emplace_back(Fields{"dlopen", step.name, step.from});
    for (const auto& [name, flag] : kDlopenFlags) {
      if (step.*flag) {
        fields.emplace_back(name);
      }
    }
  }
  for (const std::string& module : options.imports) {
    settings.push_back({"import", module});
  }
  for (const std::string& gpu : options.gpus) {
    settings.push_back({"gpu", gpu});
  }
  for (const auto& [name, value] : {std::pair("driver", options.driver), {"cpu", options.cpu}}) {
    if (!value.empty()) {
      settings.push_back({name, value});
    }
  }
  for (const auto& [name, value] :
       {std::pair("library-path", options.library_path), {"preload", options.preload}}) {
    if (value) {
      settings.push_back({name, *value});
    }
  }
  for (const auto& [name, set] : {std::pair("secure", options.secure),
                                  {"all", options.all},
                                  {"no-recipes", !options.built_in_recipes}}) {
    if (set) {
      settings.push_back({name});
    }
  }
}

bool read_option(const Fields& fields, Options& options) {
  if (fields[0] == "dlopen" && fields.size() >= 3) {
    Dlopen& step = options.dlopen.emplace_back(Dlopen{.name = fields[1], .from = fields[2]});
    for (const auto& [name, flag] : kDlopenFlags) {
      step.*flag = std::find(fields.begin() + 3, fields.end(), name) != fields.end();
    }
  } else if ((fields[0] == "import" || fields[0] == "gpu") && fields.size() == 2) {
    (fields[0] == "gpu" ? options.gpus : options.imports).push_back(fields[1]);
  } else if ((fields[0] == "driver" || fields[0] == "cpu") && fields.size() == 2) {
    (fields[0] == "cpu" ? options.cpu : options.driver) = fields[1];
  } else if ((fields[0] == "library-path" || fields[0] == "preload") && fields.size() == 2) {
    (fields[0] == "preload" ? options.preload : options.library_path) = fields[1];
  } else if ((fields[0] == "secure" || fields[0] == "all") && fields.size() == 1) {
    (fields[0] == "all" ? options.all : options.secure) = true;
  } else if (fields[0] == "no-recipes" && fields.size() == 1) {
    options.built_in_recipes = false;
  } else {
    return false;
  }
  return true;
}

template <typename Owner, std::size_t Count>
bool read_text(const std::array<TextSetting<Owner>, Count>& known, const Fields& fields, Owner& owner) {
  const auto found = std::ranges::find(known, fields[0], &TextSetting<Owner>::keyword);
  if (found == known.end() || fields.size() != 2) {
    return false;
  }
  owner.*found->field = fields[1];
  return true;
}

template <typename Owner, std::size_t Count>
void add_texts(const std::array<TextSetting<Owner>, Count>& known, const Owner& owner, Settings& settings) {
  for (const TextSetting<Owner>& setting : known) {
    if (!(owner.*setting.field).empty()) {
      settings.push_back({std::string(setting.keyword), owner.*setting.field});
    }
  }
}

/// Says whether it is a setting of the last target.
bool read_target_setting(const Fields& fields, Target& target) {
  for (const auto& [keyword, flag] : kTargetFlags) {
    if (fields.size() == 1 && fields[0] == keyword) {
      target.*flag = true;
      return true;
    }
  }
  return read_text(kTargetTexts, fields, target);
}

gaps::Gap gap_in(const Fields& fields) {
  const std::optional<gaps::Reason> reason = gaps::reason_named(fields[1]);
  if (!reason) {
    throw Failure("an unknown kind of gap: " + fields[1]);
  }
  return {.reason = *reason,
          .file = fields[2],
          .line = static_cast<std::uint32_t>(snapshots::parse_number(fields[5])),
          .detail = fields[3],
          .cuts_short = fields[4] == "cut-short"};
}

void read_setting(const Fields& fields, Subject& subject, Fields& unheld, LayerChanges& layers) {
  const auto is = [&](std::string_view keyword, std::size_t values) {
    return fields[0] == keyword && fields.size() == values + 1;
  };
  if (read_text(kSubjectTexts, fields, subject) ||
      (!subject.targets.empty() && read_target_setting(fields, subject.targets.back()))) {
    return;
  }
  if (const auto* flag = std::ranges::find(kFlags, fields[0], &decltype(kFlags)::value_type::first);
      flag != kFlags.end()) {
    subject.*flag->second = true;
  } else if (is("place", 1)) {
    subject.place = parse_name<Subject::Place>(kPlaces, fields[1]);
  } else if (is("directory", 1)) {
    subject.working_directory = absolute(fields[1]);
  } else if (is("variable", 2)) {
    subject.variables[fields[1]] = fields[2];
  } else if (fields[0] == "target" && fields.size() >= 4) {
    subject.targets.push_back({parse_name<Target::Kind>(kKinds, fields[1]),
                               absolute(fields[2]),
                               fields[3],
                               {fields.begin() + 4, fields.end()}});
  } else if (fields[0] == "unheld") {
    unheld.assign(fields.begin() + 1, fields.end());
  } else if (is("assumption", 1)) {
    subject.assumptions.push_back(fields[1]);
  } else if (is("gap", 5)) {
    subject.gaps.push_back(gap_in(fields));
  } else if (is("stop", 5)) {
    subject.stop = {parse_name<shell::Stop::Kind>(kStops, fields[1]), fields[2], fields[3],
                    static_cast<std::uint32_t>(snapshots::parse_number(fields[4])), fields[5] == "certain"};
  } else if (is("ldconfig-folder", 1)) {
    subject.ldconfig_folders.push_back(absolute(fields[1]));
  } else if (is("layer", 5)) {
    // Formats 1 and 2 hold the whole build step.
    layers[fields[1]] = {static_cast<int>(snapshots::parse_number(fields[2])), fields[3],
                         image::outline_of_step(fields[4], fields[1]), fields[5] == "removed"};
  } else {
    throw Failure("an unknown setting: " + fields[0]);
  }
}

void take_fields_from_variables(Subject& subject) {
  const auto take = [&](const std::string& name, std::string& field) {
    if (const auto variable = subject.variables.extract(name)) {
      field = variable.mapped();
    }
  };
  for (const auto& setting : kSubjectTexts) {
    take(std::string(setting.old_variable), subject.*setting.field);
  }
  for (std::size_t i = 0; i < subject.targets.size(); ++i) {
    for (const auto& setting : kTargetTexts) {
      take(std::string(setting.old_variable) + std::to_string(i + 1), subject.targets[i].*setting.field);
    }
  }
}

/// A snapshot has one list of variables. A live subject keeps those apart that only Python source asks for.
void set_other_variables_apart(Subject& subject, Fields unheld) {
  Variables others = subject.variables;
  const auto matters = [&](const auto& variable) { return matters_at(subject.place, variable.first); };
  std::erase_if(others, matters);
  std::erase_if(subject.variables, std::not_fn(matters));
  subject.other_variables = std::make_shared<OtherVariables>(std::move(others), std::move(unheld));
}

void fill_defaults(Options& options, Options recorded) {
  if (options.dlopen.empty() && options.imports.empty()) {
    options.dlopen = std::move(recorded.dlopen);
    options.imports = std::move(recorded.imports);
  }
  options.library_path = options.library_path ? options.library_path : recorded.library_path;
  options.preload = options.preload ? options.preload : recorded.preload;
  options.driver = options.driver.empty() ? recorded.driver : options.driver;
  options.gpus = options.gpus.empty() ? recorded.gpus : options.gpus;
  options.cpu = options.cpu.empty() ? recorded.cpu : options.cpu;
  options.secure |= recorded.secure;
  options.built_in_recipes &= recorded.built_in_recipes;
  options.all = recorded.all;
}

void add_subject(Settings& settings, const Subject& subject) {
  settings.push_back({"place", std::string(kPlaces[static_cast<std::size_t>(subject.place)])});
  settings.push_back({"directory", subject.working_directory});
  for (const auto& [name, flag] : kFlags) {
    if (subject.*flag) {
      settings.push_back({std::string(name)});
    }
  }
  Fields& unheld = settings.emplace_back(
      subject.other_variables ? subject.other_variables->hashes_of_the_rest() : Fields());
  unheld.insert(unheld.begin(), "unheld");
  Variables variables = subject.other_variables ? subject.other_variables->found() : Variables();
  variables.insert(subject.variables.begin(), subject.variables.end());
  for (const auto& [name, value] : variables) {
    settings.push_back({"variable", name, value});
  }
  add_texts(kSubjectTexts, subject, settings);
  for (const Target& target : subject.targets) {
    Fields& fields =
        settings.emplace_back(Fields{"target", std::string(kKinds[static_cast<std::size_t>(target.kind)]),
                                     target.path, target.program_name});
    fields.insert(fields.end(), target.distributions.begin(), target.distributions.end());
    add_texts(kTargetTexts, target, settings);
    for (const auto& [keyword, flag] : kTargetFlags) {
      if (target.*flag) {
        settings.push_back({std::string(keyword)});
      }
    }
  }
  for (const std::string& assumption : subject.assumptions) {
    settings.push_back({"assumption", assumption});
  }
  for (const gaps::Gap& gap : subject.gaps) {
    settings.push_back({"gap", std::string(gaps::name_of(gap.reason)), gap.file, gap.detail,
                        gap.cuts_short ? "cut-short" : "goes-on", std::to_string(gap.line)});
  }
  if (const std::optional<shell::Stop>& stop = subject.stop) {
    settings.push_back({"stop", std::string(kStops[static_cast<std::size_t>(stop->kind)]), stop->name,
                        stop->file, std::to_string(stop->line), stop->is_certain ? "certain" : "possible"});
  }
  for (const std::string& folder : subject.ldconfig_folders) {
    settings.push_back({"ldconfig-folder", folder});
  }
}

}  // namespace

Settings settings_of(const RecordedTarget& recorded, const LayerChanges& layers) {
  Settings settings;
  for (const auto& [question, subject] : recorded.subjects) {
    settings.push_back({"question", std::string(kQuestions[static_cast<std::size_t>(question)])});
    add_subject(settings, subject);
  }
  for (const auto& [path, change] : layers) {
    settings.push_back({"layer", path, std::to_string(change.layer), change.digest, change.created_by,
                        change.removed ? "removed" : "written"});
  }
  if (recorded.has_cut_source) {
    settings.push_back({"cut-source"});
  }
  if (recorded.is_from_earlier_release && !recorded.is_format_1) {
    settings.push_back({"from-earlier-release"});
  }
  add_options(settings, recorded.options);
  return settings;
}

RecordedTarget read_settings(const std::shared_ptr<const snapshots::Snapshot>& snapshot,
                             const std::string& name) {
  RecordedTarget recorded{.is_format_1 = snapshot->format == 1,
                          .is_from_earlier_release = snapshot->format < snapshots::kCurrentFormat};
  const auto layers = std::make_shared<LayerChanges>();
  std::map<Question, Fields> unheld;
  Question question = Question::plain;
  for (const Fields& fields : snapshot->settings) {
    if (fields[0] == "question" && fields.size() == 2) {
      question = parse_name<Question>(kQuestions, fields[1]);
    } else if (fields == Fields{"cut-source"}) {
      recorded.has_cut_source = true;
    } else if (fields == Fields{"from-earlier-release"}) {
      recorded.is_from_earlier_release = true;
    } else if (!read_option(fields, recorded.options)) {
      read_setting(fields, recorded.subjects[question], unheld[question], *layers);
    }
  }
  if (recorded.subjects.empty()) {
    throw Failure("the snapshot names nothing to check");
  }
  const auto unrecorded = std::make_shared<snapshots::UnrecordedPaths>();
  const auto files =
      snapshots::replay(snapshot, name, recorded.is_from_earlier_release ? unrecorded : nullptr);
  for (auto& entry : recorded.subjects) {
    Subject& subject = entry.second;
    subject.files = files;
    subject.snapshot = name;
    subject.unrecorded_path = [unrecorded] { return unrecorded->first(); };
    if (snapshot->format < 3) {
      take_fields_from_variables(subject);
    }
    set_other_variables_apart(subject, unheld[entry.first]);
    if (subject.place == Subject::Place::image) {
      subject.layer_of = [layers](const std::string& path) {
        const auto found = layers->find(path);
        return found == layers->end() ? std::nullopt : std::optional(found->second);
      };
    }
  }
  return recorded;
}

RecordedTarget open_snapshot(const ArchiveInput& input, const Options& options, const Control& control) {
  return archive::naming(input.name, [&] {
    if (options.parser == Parser::lief) {
      throw Failure("a snapshot holds only the tables of each file, and LIEF needs all of it");
    }
    archive::Reading reading(read_options(options), control);
    const auto file = input.source.file ? archive::file_stream(input.source.file) : nullptr;
    const auto snapshot = std::make_shared<const snapshots::Snapshot>(
        snapshots::decode_snapshot(file ? *file : *input.source.stream, reading));

    return read_settings(snapshot, input.name);
  });
}

Subject replayed_subject(const RecordedTarget& recorded, Options& options) {
  const Subject& any = recorded.subjects.begin()->second;
  return archive::naming(any.snapshot, [&] {
    if (options.all && !recorded.options.all) {
      throw Failure("--all needs a snapshot that was taken with it");
    }
    fill_defaults(options, recorded.options);
    const auto found =
        recorded.is_format_1 ? recorded.subjects.begin() : recorded.subjects.find(question_in(options));
    if (found == recorded.subjects.end() || (found->second.targets.empty() && options.dlopen.empty())) {
      throw Failure(options.imports.empty() ? "the snapshot names nothing to check"
                                            : "it has no Python to import with");
    }
    if (recorded.is_format_1 && !cuda::parse_gpus(options.gpus).empty()) {
      throw Failure(
          "a snapshot of format 1 holds no GPU code, so it cannot tell what runs on --gpu; take it again");
    }
    if (recorded.is_format_1 && runs_with_gpu(any, options) != runs_with_gpu(any, recorded.options)) {
      throw Failure("it was taken without a GPU, whose runtime changes the image; take it again");
    }
    Subject subject = found->second;
    apply_overrides(subject.variables, options);
    if (recorded.has_cut_source && subject.variables != found->second.variables) {
      subject.assumptions.emplace_back(
          "The snapshot holds only the parts of the user's own source that were needed when it was taken. "
          "With "
          "another search path or preload, that source may load other libraries than are shown.");
    }
    return subject;
  });
}

}  // namespace elfcheck::target
