#include "causes/used_paths.hpp"

#include "facts/packages.hpp"
#include "fs/path.hpp"
#include "python/import_lines.hpp"
#include "simulate/libc_calls.hpp"

namespace elfcheck::causes {
namespace {

using installed::Distribution;
using simulate::Run;

class UsedPaths {
 public:
  UsedPaths(const Facts& facts, const Run& run) : facts_(facts), view_(facts.view()), run_(run) {}

  std::vector<UsedPath> find() && {
    for (const std::string& path :
         run_.plan.is_asked_for() ? facts_.subject.start_files : std::vector<std::string>()) {
      add(path, "the command's scripts use it", true);
    }
    add_for_loader();
    if (run_.plan.python != nullptr) {
      add_for_python(run_.plan.python->environment);
    }
    return std::move(used_);
  }

 private:
  bool add(const std::string& path, const std::string& reason, bool is_certain = false) {
    const bool is_new = !path.empty() && seen_.insert(path).second && view_.exists(path);
    if (is_new) {
      used_.push_back({view_.tidy(path), reason, is_certain});
    }
    return is_new;
  }

  void add_for_loader() {
    add("/etc/ld.so.preload", "the loader reads it", true);
    const loader::ObjectId libc = simulate::glibc_of(run_);
    if (libc == loader::kNoObject) {
      std::ranges::for_each(view_.glob("/etc", "ld-musl-*.path"),
                            [&](const std::string& path) { add(path, "the loader reads it", true); });
      return;
    }
    for (const loader::ObjectId id : run_.live_objects()) {
      const auto calls = [&](const char* function) {
        return machine_code::imports_function(*run_.object(id).file, function);
      };
      if (calls("iconv_open")) {
        const std::string folder(fs::parent_of(view_.real_path(run_.path_of(libc))));
        // glibc has the one under /usr built in, also where it lies in /lib itself.
        add((folder.starts_with("/lib") ? "/usr" : "") + folder + "/gconv",
            run_.name_of(id) + " calls iconv_open");
      }
      if (calls("getaddrinfo") || calls("gethostbyname") || calls("getpwuid") || calls("getpwuid_r") ||
          calls("getpwnam")) {
        add("/etc/nsswitch.conf", run_.name_of(id) + " looks up hosts or users");
      }
    }
  }

  void add_for_python(const python::Environment& environment) {
    environment_ = &environment;
    add(run_.plan.kind == simulate::Plan::Kind::script ? run_.plan.path : "", "Python runs it", true);
    add(environment.prefix.empty() ? "" : environment.prefix + "/pyvenv.cfg",
        "Python reads it when it starts", true);
    for (const std::string& site : environment.site_folders) {
      for (const std::string& path : view_.glob(site, "*.pth")) {
        add(path, "Python reads it when it starts", true);
      }
    }
    for (const auto& [path, is_certain] : run_.modules) {
      add(path, "Python imports it", is_certain);
    }
    for (const std::string& folder : environment.standard_folders) {
      add_standard_library(folder);
    }
    if (run_.plan.kind == simulate::Plan::Kind::script) {
      add_own_imports(run_.plan.path);
    } else if (run_.plan.kind == simulate::Plan::Kind::package ||
               run_.plan.kind == simulate::Plan::Kind::framework) {
      add_module(run_.plan.modules[0], "it is a package of the target");
    }
    for (const auto& [path, is_certain] : run_.modules) {
      add_package_of(path, "Python imports from its package");
    }
    // The list grows on the way.
    for (std::size_t next = 0; next < distributions_.size(); ++next) {
      add_contents(*distributions_[next]);
    }
  }

  /// Any of it may be imported later, but not its tests, its tools or what extensions are built with.
  void add_standard_library(const std::string& folder) {
    for (const std::string& path : view_.glob(folder, "*")) {
      if (!any_glob_matches(
              {"test", "idlelib", "turtledemo", "ensurepip", "config-*", "*-packages", "__pycache__"},
              fs::name_of(path))) {
        add(path, "it is of Python's standard library");
      }
    }
  }

  /// The top-level file or folder of the site that holds the path; empty for any other path.
  std::string top_of(const std::string& path) const {
    for (const std::string& site : environment_->site_folders) {
      if (fs::is_within(path, site) && path != site && !has(environment_->added_folders, site)) {
        return path.substr(0, path.find('/', site.size() + 1));
      }
    }
    return {};
  }

  void add_package_of(const std::string& path, const std::string& reason) {
    const std::string top = top_of(path);
    if (top.empty()) {
      if (std::ranges::none_of(environment_->standard_folders,
                               [&](const std::string& folder) { return fs::is_within(path, folder); })) {
        add_own_imports(path);
      }
      return;
    }
    // A folder without an __init__.py may be shared by many distributions.
    const bool is_shared = view_.is_directory(top) && !view_.exists(top + "/__init__.py");
    if (!is_shared && !packages_.insert(top).second) {
      return;
    }
    add(is_shared ? "" : top, reason);
    if (const Distribution* distribution = facts::installed_with(facts_, path).distribution) {
      add_once(distributions_, distribution);
    } else {
      add(top, reason);
    }
  }

  void add_module(const std::string& name, const std::string& reason) {
    if (const python::Package* package = run_.plan.python->packages.find(name)) {
      for (const std::string& path : package->paths) {
        add_package_of(view_.exists(path + "/__init__.py") ? path + "/__init__.py" : path, reason);
      }
    }
  }

  /// The user's own source declares no requirements, so every import in it counts, also in a function.
  void add_own_imports(const std::string& path) {
    constexpr std::size_t kMaxOwnFiles = 10'000;
    for (std::vector<std::string> pending{path}; !pending.empty() && own_.size() < kMaxOwnFiles;) {
      const std::string file = std::move(pending.back());
      pending.pop_back();
      const auto text =
          !file.ends_with(".so") && own_.insert(file).second ? view_.read(file) : std::errc::invalid_argument;
      const std::string reason = std::string(fs::name_of(file)) + " may import it";
      for (const std::string& name : python::modules_named_in(text ? *text : "")) {
        add_module(name, reason);
        for (const std::string_view folder : {fs::parent_of(file), fs::parent_of(run_.plan.path)}) {
          const std::string own = fs::join_path(folder, name);
          for (const std::string& source : folder.empty()            ? std::vector<std::string>()
                                           : view_.is_directory(own) ? view_.glob(own, "*.py")
                                                                     : std::vector{own + ".py"}) {
            add(source, reason);
            pending.push_back(source);
          }
        }
      }
    }
  }

  void add_contents(const Distribution& distribution) {
    const std::string site(fs::parent_of(distribution.metadata_path));
    const std::string reason = "it is of " + distribution.name + ", which may be imported";
    add(distribution.metadata_path, reason);
    const auto record = view_.read(distribution.metadata_path + "/RECORD");
    for (const installed::RecordedFile& file : installed::read_record(record ? *record : "", site, ",")) {
      const bool is_command = !fs::is_within(file.path, site) && fs::parent_of(file.path).ends_with("/bin");
      if (!is_command && !file.path.ends_with(".pyc") && !seen_.contains(top_of(file.path))) {
        add(file.path, reason);
      }
    }
    for (const std::string& line : distribution.requirements) {
      const Distribution* required = environment_->find_distribution({installed::required_name(line)});
      // Most extras are for tests or other uses. One that brings only libraries is for running it.
      if (required != nullptr && (!contains(line.substr(std::min(line.find(';'), line.size())), "extra") ||
                                  required->roots.empty())) {
        add_once(distributions_, required);
      }
    }
  }

  const Facts& facts_;
  const fs::View& view_;
  const Run& run_;
  const python::Environment* environment_ = nullptr;
  std::vector<UsedPath> used_;
  StringSet seen_;
  StringSet packages_;
  StringSet own_;
  std::vector<const Distribution*> distributions_;
};

}  // namespace

std::vector<UsedPath> paths_used_by(const Facts& facts, const Run& run) {
  return UsedPaths(facts, run).find();
}

}  // namespace elfcheck::causes
