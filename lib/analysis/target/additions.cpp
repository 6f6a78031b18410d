#include "target/additions.hpp"

#include "fs/host.hpp"
#include "fs/memory.hpp"
#include "fs/overlay.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"
#include "target/wheel_targets.hpp"

namespace elfcheck::target {

std::vector<Target> add_host_files(Subject& subject, const std::vector<Addition>& additions) {
  std::vector<Target> targets;
  for (const auto& [source, destination] : additions) {
    const fs::View host(fs::host_filesystem(), fs::host_working_directory());
    const fs::View view(subject.files, subject.working_directory);
    const auto node = host.resolve(source);
    const bool is_folder = node && node->status.type == FileType::directory;
    const auto file = node ? host.open(source) : node.error();
    if (!file && !is_folder) {
      throw Failure("--add " + source + ": " + describe(file.error()));
    }
    const bool goes_inside = !is_folder && (destination.ends_with('/') || view.is_directory(destination));
    const std::string named = fs::normalise(fs::join_path(
        fs::join_path(subject.working_directory, destination), goes_inside ? fs::name_of(source) : ""));
    const std::string place =
        view.is_directory(named) ? view.real_path(named) : real_destination(view, named);
    std::shared_ptr<const FileSystem> upper;
    if (const auto memory = std::make_shared<fs::MemoryFileSystem>(); !is_folder) {
      memory->add_file(place, *file, node->status.mode);
      upper = memory;
    } else if (place == "/") {
      upper = fs::host_filesystem(node->real_path);
    } else {
      memory->add_directory(place);
      upper = fs::mount(memory, fs::host_filesystem(node->real_path), place);
    }
    subject.files = fs::overlay(subject.files, upper);
    if (subject.layer_of) {
      subject.layer_of = [below = std::move(subject.layer_of), upper](const std::string& path) {
        return upper->open(path) ? std::nullopt : below(path);
      };
    }
    subject.assumptions.push_back(source + " of this host was taken to lie at " + place + ".");
    targets.push_back({.kind = Target::Kind::whole_tree, .path = place});
  }
  return targets;
}

}  // namespace elfcheck::target
