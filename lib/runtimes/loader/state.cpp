#include "loader/state.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "fs/path.hpp"
#include "loader/path_list.hpp"
#include "support/failure.hpp"

namespace elfcheck::loader {

Closure::Closure(std::vector<ObjectId> objects) : order(std::move(objects)), sorted(order) {
  std::ranges::sort(sorted);
}

bool Closure::contains(ObjectId id) const { return std::ranges::binary_search(sorted, id); }

const std::string& State::program_name() const {
  return settings->program_name.empty() ? objects[kProgram].path : settings->program_name;
}

const std::string& State::name_of(ObjectId id) const {
  // musl takes the program's name from the kernel, not from argv[0].
  const bool from_arguments = loader == nullptr || !traits().musl || objects[kProgram].file == nullptr;
  return id == kProgram && from_arguments ? program_name() : objects[id].path;
}

ObjectId State::named_by_version(std::string_view file) const {
  const auto found = names.find(file);
  return found != names.end() && found->second.recorded ? found->second.object : kNoObject;
}

std::optional<std::uint64_t> State::tunable(std::string_view name) const {
  std::optional<std::uint64_t> value;
  for (const std::string_view setting : split(settings->tunables, ":")) {
    if (!settings->secure && setting.starts_with(name) && setting.substr(name.size()).starts_with('=')) {
      value = std::strtoull(std::string(setting.substr(name.size() + 1)).c_str(), nullptr, 0);
    }
  }
  return value;
}

ObjectId State::add_object(LoadedObject object, ObjectId parent, std::string origin) {
  if (objects.size() == kMaxObjects) {
    throw Failure(objects[kProgram].path + ": loads more objects than the limit of " +
                  std::to_string(kMaxObjects));
  }
  const auto id = static_cast<ObjectId>(objects.size());
  object.step = step;
  objects.push_back(std::move(object));
  list.push_back(id);
  Link& link = links.emplace_back();
  link.origin = std::move(origin);
  if (parent != kNoObject) {
    link.rpath_ancestor = links[parent].rpath ? parent : links[parent].rpath_ancestor;
  }
  const elf::Object* file = objects[id].file;
  if (file == nullptr || loader == nullptr) {
    return id;
  }
  if (file->dynamic.runpath) {
    (traits().musl ? link.rpath : link.runpath) = expand_tag(*this, id, *file->dynamic.runpath);
  } else if (file->dynamic.rpath) {
    link.rpath = expand_tag(*this, id, *file->dynamic.rpath);
  }
  return id;
}

void State::add_name(std::string_view name, ObjectId id, bool recorded) {
  Name& known = names.try_emplace(std::string(name), Name{id}).first->second;
  known.recorded = known.recorded || (recorded && known.object == id);
}

void State::make_global(ObjectId id) {
  if (links[id].global_position == Link::kNotGlobal) {
    links[id].global_position = static_cast<std::uint32_t>(global_scope.size());
    global_scope.push_back(id);
  }
}

void State::notice_failure(const Step& current) {
  if (step != 0 && !at_failure && current.first_failure() != nullptr) {
    at_failure = static_cast<const Lasting&>(*this);
  }
}

std::string origin_of(const fs::View& view, std::string_view path) {
  return std::string(fs::parent_of(fs::join_path(view.working_directory(), path)));
}

}  // namespace elfcheck::loader
