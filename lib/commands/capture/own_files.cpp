#include "capture/own_files.hpp"

#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::capture {

OwnFiles::OwnFiles(const Facts& facts, const fs::View& view) {
  for (const Python& python : facts.contents->pythons) {
    for (const std::string& folder : python.environment.standard_folders) {
      standard_folders_.push_back(view.real_path(folder));
    }
    for (const installed::Distribution& distribution : python.environment.distributions) {
      // A framework is often installed from a wheel's URL, and is public all the same.
      const bool is_framework =
          std::ranges::count(python.frameworks, &distribution, &recipes::Framework::distribution) != 0 &&
          distribution.origin.kind != installed::Origin::Kind::editable;
      if (distribution.origin.kind == installed::Origin::Kind::index || is_framework) {
        add_public_files(view, distribution);
      }
    }
  }
}

void OwnFiles::add_public_files(const fs::View& view, const installed::Distribution& distribution) {
  if (!distribution.metadata_path.ends_with(".dist-info")) {
    return;
  }
  const auto record = fs::read_public(view, distribution.metadata_path + "/RECORD");
  for (const installed::RecordedFile& file : installed::read_record(
           record ? *record : std::string_view(), fs::parent_of(distribution.metadata_path), ",")) {
    if (any_glob_matches({"*.py", "*.pyx", "*.pth", "*.so"}, file.path)) {
      // By identity, since uv may install links into its cache.
      const auto node = if_known([&] { return view.resolve(file.path); },
                                 IoResult<fs::Node>(std::errc::no_such_file_or_directory));
      if (node) {
        public_files_.insert(node->status.id);
      }
    }
  }
}

bool OwnFiles::includes(const std::string& real_path, const FileId& id) const {
  const std::string_view name = fs::name_of(real_path);
  if (name == "sitecustomize.py" || name == "usercustomize.py") {
    return true;
  }
  const bool is_standard = !contains(real_path, "-packages/") &&
                           std::ranges::any_of(standard_folders_, [&](const std::string& folder) {
                             return fs::is_within(real_path, folder);
                           });
  // Debian's packages have no RECORD, and nor has the hook that uv and virtualenv put into each venv.
  const bool is_systems = real_path.starts_with("/usr/lib/python3/dist-packages/");
  const bool is_venv_hook = name == "_virtualenv.py" || name == "_virtualenv.pth";
  return !is_standard && !is_systems && !is_venv_hook && !public_files_.contains(id);
}

}  // namespace elfcheck::capture
