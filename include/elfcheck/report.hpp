// What an analysis returns, and how it is written out. Strings hold a target's bytes unchanged, so escape
// them before showing them, as `render` does. Later releases may add fields.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "elfcheck/change.hpp"
#include "elfcheck/export.h"

namespace elfcheck {

enum class Severity {
  /// The failure is survived, or lies in something that nothing on the target uses.
  note,
  /// It depends on a call that may never be made, on an order, on a guess or on a gap.
  warning,
  /// Something that the target is for fails on every path.
  error,
};

struct Fix {
  std::string description;
  /// Shell commands, or Dockerfile lines for an image. May be empty for advice.
  std::string command;
  /// Set if the fix only changes variables. An absent value unsets one.
  std::map<std::string, std::optional<std::string>> env;
  /// With this change simulated, the finding is gone, its scenarios load, and no other scenario is worse.
  bool verified = false;
  /// What is still wrong after a change that ends the finding. Unless that is a mere warning, it is not
  /// verified.
  std::string leaves;
  /// What was simulated, to give to Session::with_changes. Empty for advice.
  std::vector<Change> changes;
};

/// A change that removes the finding and breaks something else.
struct RejectedFix {
  std::string description;
  std::string reason;
};

/// What installed a file.
struct Package {
  enum class Manager { pip, conda, dpkg, rpm, apk };
  std::string name;
  std::string version;
  Manager manager = Manager::pip;

  bool is_of_system() const { return manager != Manager::pip && manager != Manager::conda; }
  auto operator<=>(const Package&) const = default;
};

/// How the loader comes to a file. Each `via` says the same in the words of a report.
enum class Rule {
  program,
  interpreter,
  /// The name holds a slash.
  path,
  rpath,
  library_path,
  runpath,
  cache,
  /// glibc's built-in folders; musl's, or those of its path file.
  default_directory,
  /// A library of the driver, which will be there at run time.
  assumed,
};

/// A file that plays a part in a finding.
struct InvolvedFile {
  enum class Part {
    needs,
    lacks,
    has,
    refused,
    loaded,
    not_loaded,
    removed,
    cannot_start,
    in_image,
    empty,
    captures
  };

  /// Such as "needs it", "lacks it" or "has it".
  std::string role;
  std::string path;
  /// Such as "cuDNN 8.9.7". This and the rest are empty where unknown.
  std::string release;
  /// Such as "nvidia-cudnn-cu12 8.9.2.26 (pip)".
  std::string owner;
  /// Why the loader took this copy.
  std::string chosen_because;
  /// In an image, the layer that brought or removed it, with its build step.
  std::string layer;
  /// `role` and `owner` as values.
  Part part = Part::needs;
  std::optional<Package> package;
};

struct MissingSymbol {
  std::string name;
  /// Empty unless it is a C++ name.
  std::string demangled;
  std::string version;
};

/// A finding against an older target or a baseline.
enum class Status { uncompared, added, unchanged, fixed };

/// Strings that do not apply are empty.
struct Finding {
  /// Stable, such as "undefined-symbol". docs/findings.md lists them.
  std::string code;
  Severity severity = Severity::error;
  /// The first scenario that meets it, and the others.
  std::string scenario;
  std::vector<std::string> also_in;
  std::string message;
  /// When it strikes, such as "at the first backward pass".
  std::string when;

  /// The file that asks, what it asks for, and the file that should have answered.
  std::string object;
  std::string library;
  std::string symbol;
  std::string version;
  std::string provider;
  /// All that `object` misses from `provider`, the loader's first one first.
  std::vector<MissingSymbol> symbols;

  /// What the real loader prints, or dlerror() returns, byte for byte.
  std::string loader_message;
  /// What a framework prints instead of that, or around it.
  std::string program_message;

  /// From the program to `object`.
  std::vector<std::string> chain;
  std::vector<InvolvedFile> files;
  std::vector<std::string> evidence;
  /// The least invasive first, and unverified advice last.
  std::vector<Fix> fixes;
  std::vector<RejectedFix> rejected_fixes;
  /// For "import-order", the code of what goes wrong in that order.
  std::string underlying_code;
  /// The line of Python source that makes the failing request, if there is one.
  std::string source_file;
  std::uint32_t source_line = 0;
  /// An index into Report::groups, if other findings have the same cause.
  std::optional<std::size_t> group;
  /// `object`, or else `provider`, with the target's own folder written as $SITE, $PREFIX or $TARGET.
  std::string place;
  Status status = Status::uncompared;
  /// For one that `diff` finds added, the change that brought it.
  std::string caused_by;
  /// For "not-analysed": what was cut short is something that the user named, or an image's command.
  bool leaves_question_open = false;
};

/// A place where the analysis gave up.
struct Gap {
  /// Stable, such as "step-limit". docs/gaps.md lists them.
  std::string reason;
  /// Empty if it concerns the whole target.
  std::string scenario;
  /// The scenario could not be followed to its end.
  bool cut_short = false;
  /// Empty, and zero, where they are not known.
  std::string file;
  std::uint32_t line = 0;
  std::string message;
  /// What was left out may load a file. Otherwise it is a search or a rule.
  bool hides_load = false;
};

enum class Verdict {
  passes,
  /// There is no error, and a scenario was cut short.
  incomplete,
  fails,
};

/// The cause of several findings.
struct Group {
  std::string cause;
  /// The fix that ends most of them, and how many.
  std::optional<Fix> fix;
  std::size_t fix_ends = 0;
};

/// A small set of fixes that together remove every fixable finding. They are simulated together.
struct JointFix {
  std::vector<Fix> fixes;
  /// Those findings are gone, their scenarios load, and no other scenario is worse.
  bool verified = false;
  /// What is still wrong afterwards.
  std::string leaves;
};

/// The file that a library's name leads to. Release and owner are as in InvolvedFile.
struct Resolved {
  std::string path;
  std::string release;
  std::string owner;
};

/// A library that two targets resolve differently. A side is absent if that target does not load it.
struct ChangedLibrary {
  std::string name;
  std::optional<Resolved> before;
  std::optional<Resolved> after;
};

/// The architectures that a file has code for, such as "sm_80" and "sm_90a", in rising order.
struct GpuCode {
  std::vector<std::string> cubin;
  std::vector<std::string> ptx;

  bool empty() const { return cubin.empty() && ptx.empty(); }
};

struct LoadedFile {
  /// What was asked for.
  std::string name;
  /// Empty for the neutral program, which is no file.
  std::string path;
  /// The rule that found it: "program", "interpreter", "path", "RPATH", "LD_LIBRARY_PATH", "RUNPATH",
  /// "ld.so.cache", "default", or "assumed" for a driver library that will be there at run time.
  std::string via;
  /// The path of the file that asked first.
  std::string by;
  std::string owner;
  /// Its dlopen failed, so the loader removed it again.
  bool rolled_back = false;
  /// Other files of that name on the target.
  std::vector<std::string> shadowed;
  /// `via` and `owner` as values.
  Rule rule = Rule::program;
  std::optional<Package> package;
  /// It is a library of NVIDIA's driver, which the machine that runs the target brings.
  bool is_driver = false;
};

/// One request for a library. The numbers are indexes into Scenario::loaded.
struct Edge {
  std::size_t from = 0;
  /// Absent if the request failed.
  std::optional<std::size_t> to;
  std::string name;
  bool dlopen = false;
};

/// A call of dlopen that a scenario makes, or may make.
struct DlopenCall {
  enum class Source { target, option, recipe, python, code, note };

  std::string caller;
  /// Empty if it could not be worked out. In a call from code, * stands for a part that could not.
  std::string name;
  /// "option", "recipe", "python", "code" or "note".
  std::string origin;
  /// The file that it leads to; empty if there is none.
  std::string path;
  /// `origin` as a value.
  Source source = Source::code;

  auto operator<=>(const DlopenCall&) const = default;
};

/// A file, or a folder with all that is in it, that a scenario uses and the loader does not load.
struct UsedPath {
  std::string path;
  std::string reason;
  bool certain = false;
};

/// A process start and the dlopen calls after it.
struct Scenario {
  std::string name;
  /// In load order, the program first.
  std::vector<LoadedFile> loaded;
  /// In the order of the requests.
  std::vector<Edge> edges;
  std::vector<DlopenCall> dlopens;
  /// What the calls that it may make would load besides, with all that those files need.
  std::vector<LoadedFile> possible;
  /// Scripts, Python's modules and the C library's settings, if `Options::list_used_files` is set.
  std::vector<UsedPath> used;
  /// The user named it, or it is an image's command.
  bool is_asked_for = false;
};

/// The files whose requests brought this one in, from the program to itself; empty for an index out of range.
ELFCHECK_API std::vector<std::size_t> chain_to(const Scenario& scenario, std::size_t file);
/// The files that need this one, directly or through others, the nearest first.
ELFCHECK_API std::vector<std::size_t> dependents_of(const Scenario& scenario, std::size_t file);
/// Each group of files that need one another.
ELFCHECK_API std::vector<std::vector<std::size_t>> cycles_of(const Scenario& scenario);

/// A place that was, or would have been, tried for a library or a symbol.
struct Candidate {
  enum class Result { chosen, absent, skipped, fatal, lost };

  std::string path;
  /// The rule that proposed it, as in LoadedFile; empty for a copy that the search never reached.
  std::string via;
  /// "chosen", "absent", "skipped", "fatal" or "lost".
  std::string outcome;
  std::string reason;
  /// `via` and `outcome` as values.
  std::optional<Rule> rule;
  Result result = Result::absent;
};

/// One search for a library, or one reference to a symbol.
struct Lookup {
  std::string scenario;
  std::string name;
  bool is_symbol = false;
  std::string demangled;
  std::string version;
  /// From the program to the file that asks; empty if nothing does.
  std::vector<std::string> chain;
  std::vector<Candidate> candidates;
  /// The file that won; empty if none did.
  std::string result;
};

/// The driver, a toolkit, one copy of a CUDA library, or another file with GPU code.
struct Component {
  std::string name;
  /// Empty if unknown.
  std::string version;
  std::string version_source;
  std::string path;
  std::string owner;
  /// A scenario loads this copy or, if none asks for the library, the search path leads to it.
  bool wins = false;
  std::string remark;
  /// That of the file at `path`.
  GpuCode gpu_code;
};

/// What ldd would print for one file.
struct Listing {
  std::string path;
  std::string text;
  /// The file is dynamic and nothing is missing.
  bool complete = true;
  /// Why the file could not be read; `text` is then empty.
  std::string error;
};

struct Table {
  std::string title;
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows;
};

/// A file or link that has to go along with a program; or with `NeedsMode::unused`, one that need not.
struct NeededFile {
  /// With no link before its last name.
  std::string path;
  std::uint64_t size = 0;
  std::string reason;
  /// It is used on every run, and not only on some.
  bool certain = false;
  /// The text of a symbolic link; empty for a file.
  std::string link;
  /// It lies outside the folders that were named.
  bool outside = false;
  std::optional<Package> package;
};

/// The oldest release of something that the other machine must have.
struct Least {
  /// "glibc", "libstdc++", "cpu" or "driver".
  std::string what;
  /// Such as "2.34", "3.4.30", "x86-64-v2" and "525.60.13".
  std::string version;
  /// What demands it. The symbol is empty for the last two.
  std::string file;
  std::string symbol;
  /// The oldest release of each common distribution that has it.
  std::vector<std::string> distributions;
};

/// An entry of an RPATH or RUNPATH that will not hold on another machine.
struct StrayPath {
  std::string file;
  std::string entry;
  /// It is taken from the current folder. Otherwise it is absolute, as one into the build tree is.
  bool is_relative = false;
};

struct Report {
  /// The function that made it, such as "check", "why" or "diff".
  std::string command = "check";
  /// All that the result takes on trust, as sentences. The message of each gap is among them.
  std::vector<std::string> assumptions;
  std::vector<Scenario> scenarios;
  /// Errors first. Within a scenario, in the order that the real loader meets them.
  std::vector<Finding> findings;
  /// Answers that are not findings, such as that a log holds no known error.
  std::vector<std::string> remarks;

  std::vector<Lookup> lookups;
  std::vector<Component> inventory;
  std::vector<Listing> listings;
  std::vector<Table> tables;
  /// About the options, such as an unknown code among those to ignore.
  std::vector<std::string> warnings;
  /// A heading for the fixes' commands, if they are not meant for this shell as it is.
  std::string commands_heading;
  std::vector<Group> groups;
  /// Set if the findings have several causes, and fixes were found for more than one.
  std::optional<JointFix> joint_fix;
  std::vector<ChangedLibrary> changes;
  /// What was asked, for a heading: the options are spelt as on the command line.
  std::vector<std::string> targets;
  std::vector<std::string> options;
  std::vector<Gap> gaps;
  std::vector<NeededFile> files;
  /// `files` has those that nothing can load.
  bool lists_unused = false;
  std::vector<Least> least;
  std::vector<StrayPath> stray_paths;

  /// Of the target as it is, so an error counts even if a baseline accepts it.
  Verdict verdict() const {
    for (const Finding& finding : findings) {
      if (finding.severity == Severity::error && finding.status != Status::fixed) {
        return Verdict::fails;
      }
    }
    for (const Gap& gap : gaps) {
      if (gap.cut_short) {
        return Verdict::incomplete;
      }
    }
    return Verdict::passes;
  }

  /// Whether any finding that is not known from before is at least this severe.
  bool reaches(Severity severity) const {
    for (const Finding& finding : findings) {
      if (finding.severity >= severity && finding.status <= Status::added) {
        return true;
      }
    }
    return false;
  }
};

struct Style {
  enum class Format { text, json, sarif, html };
  /// As text, `tree` is an indented list and `graph` is DOT. In JSON both add each scenario's edges.
  enum class View { findings, tree, graph };
  enum class Detail { quiet, normal, verbose };

  Format format = Format::text;
  View view = View::findings;
  Detail detail = Detail::normal;
  bool color = false;
};

/// Valid UTF-8, in which nothing from the target can act as markup or as a terminal command.
ELFCHECK_API std::string render(const Report& report, const Style& style = {});

/// One line that is safe for a terminal: control characters and invalid UTF-8 become \xNN.
ELFCHECK_API std::string printable(const std::string& text);

}  // namespace elfcheck
