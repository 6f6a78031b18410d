#include "target/changes.hpp"

#include <algorithm>

#include "fs/host.hpp"
#include "fs/memory.hpp"
#include "fs/overlay.hpp"
#include "fs/path.hpp"
#include "loader/ldconfig.hpp"
#include "support/failure.hpp"
#include "target/open_subject.hpp"
#include "target/wheel_targets.hpp"

namespace elfcheck::target {
namespace {

using ChangeKind = Change::Kind;

/// Gathers changes into one overlay for as long as they are independent: a thousand links laid one over the
/// other would each slow every lookup.
class Layers {
 public:
  explicit Layers(const loader::System& system)
      : system_(system),
        view_(std::make_shared<fs::View>(system.view().filesystem(), system.view().working_directory())) {}

  void make(const Change& change) {
    if (change.kind == ChangeKind::run_ldconfig) {
      finish();
      look_at(loader::after_ldconfig(loader::System(view_, system_)));
    } else if (change.kind == ChangeKind::permit) {
      finish();
      look_at(fs::with_rights(view_->filesystem(), view_->real_path(existing(change.target))));
    } else if (change.kind != ChangeKind::set_variable && change.kind != ChangeKind::order_imports) {
      change_entry(change);
    }
  }

  std::shared_ptr<const FileSystem> finish() {
    if (!touched_.empty()) {
      look_at(fs::overlay(view_->filesystem(),
                          std::exchange(upper_, std::make_shared<fs::MemoryFileSystem>()),
                          std::exchange(removed_, {})));
      touched_.clear();
      above_touched_.clear();
    }
    return view_->filesystem();
  }

 private:
  void look_at(std::shared_ptr<const FileSystem> files) {
    view_ = std::make_shared<fs::View>(std::move(files), view_->working_directory());
  }

  std::string existing(const std::string& path) const {
    if (const auto node = view_->resolve_link(path); !node) {
      throw Failure(path + ": " + describe(node.error()));
    }
    return path;
  }

  std::string entry_of(const std::string& path) const {
    return real_destination(*view_, fs::normalise(fs::join_path(view_->working_directory(), path)));
  }

  bool depends_on_pending(std::string_view path) const {
    const bool is_above = above_touched_.contains(path);
    while (path.size() > 1 && !touched_.contains(path)) {
      path = fs::parent_of(path);
    }
    return is_above || path.size() > 1;
  }

  void change_entry(const Change& change) {
    if (change.target.empty() || entry_of(change.target) == "/") {
      throw Failure("a change of a file needs its path");
    }
    if (depends_on_pending(entry_of(change.target))) {
      finish();
    }
    const std::string path = entry_of(change.target);
    if (const auto node = view_->resolve_link(path);
        change.kind != ChangeKind::remove && node && node->status.type == FileType::directory) {
      throw Failure(change.target + ": " + describe(std::errc::is_a_directory));
    }
    if (change.kind == ChangeKind::remove) {
      existing(change.target);
      removed_.insert(path);
    } else if (change.kind == ChangeKind::link) {
      upper_->add_symlink(path, change.value);
    } else if (change.kind == ChangeKind::write_file) {
      upper_->add_file(path, change.value);
    } else if (const auto file =
                   fs::View(fs::host_filesystem(), fs::host_working_directory()).open(change.value)) {
      upper_->add_file(path, *file);
    } else {
      throw Failure(change.value + ": " + describe(file.error()));
    }
    touched_.insert(path);
    for (std::string_view folder = fs::parent_of(path); folder.size() > 1; folder = fs::parent_of(folder)) {
      above_touched_.emplace(folder);
    }
  }

  const loader::System& system_;
  std::shared_ptr<const fs::View> view_;
  std::shared_ptr<fs::MemoryFileSystem> upper_ = std::make_shared<fs::MemoryFileSystem>();
  StringSet removed_;
  StringSet touched_;
  StringSet above_touched_;
};

void set_variables(Variables& variables, std::span<const Change> changes) {
  for (const Change& change : changes) {
    if (change.kind == ChangeKind::set_variable && change.value.empty()) {
      variables.erase(change.target);
    } else if (change.kind == ChangeKind::set_variable) {
      variables[change.target] = change.value;
    }
  }
}

void change_files(Subject& subject, std::span<const Change> changes) {
  subject.files =
      changed_files(loader::System(std::make_shared<fs::View>(subject.files, subject.working_directory),
                                   std::make_shared<elf::Store>()),
                    changes);
}

}  // namespace

std::shared_ptr<const FileSystem> changed_files(const loader::System& system,
                                                std::span<const Change> changes) {
  Layers layers(system);
  std::ranges::for_each(changes, [&](const Change& change) { layers.make(change); });
  return layers.finish();
}

bool change_options(Options& options, const Change& change) {
  if (change.kind == ChangeKind::order_imports) {
    const std::vector<std::string_view> modules = split(change.value, ",");
    options.imports.assign(modules.begin(), modules.end());
    return true;
  }
  if (change.kind != ChangeKind::set_variable ||
      (change.target != "LD_LIBRARY_PATH" && change.target != "LD_PRELOAD")) {
    return false;
  }
  (change.target == "LD_PRELOAD" ? options.preload : options.library_path) = change.value;
  return true;
}

void change_target(Opened& opened, std::span<const Change> changes, const Options& options,
                   const Control& control) {
  const auto installs = [](const Change& change) { return change.kind == ChangeKind::install; };
  while (!changes.empty()) {
    const auto end = std::ranges::find(changes, !installs(changes[0]), installs);
    const std::span<const Change> alike(changes.begin(), end);
    changes = {end, changes.end()};
    if (installs(alike[0])) {
      std::vector<std::string> packages;
      std::ranges::transform(alike, std::back_inserter(packages), &Change::value);
      install_over(opened, std::move(packages), options, control);
    } else if (opened.snapshot) {
      for (auto& entry : opened.snapshot->subjects) {
        set_variables(entry.second.variables, alike);
        change_files(entry.second, alike);
      }
    } else {
      set_variables(opened.system.inherited, alike);
      change_files(opened.system.subject, alike);
    }
  }
}

}  // namespace elfcheck::target
