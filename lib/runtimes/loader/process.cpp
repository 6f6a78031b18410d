#include "loader/process.hpp"

#include <algorithm>
#include <utility>

#include "fs/path.hpp"
#include "loader/bindings.hpp"
#include "loader/lookup.hpp"
#include "loader/map_object.hpp"
#include "loader/relocate.hpp"
#include "loader/steps.hpp"

namespace elfcheck::loader {
namespace {

std::unique_ptr<State> started(std::unique_ptr<State> state) {
  if (state->loader != nullptr) {
    load_at_start_up(*state);
    relocate_at_start_up(*state);
  }
  return state;
}

}  // namespace

std::string_view to_string(Via via) {
  switch (via) {
    case Via::program:
      return "program";
    case Via::interpreter:
      return "interpreter";
    case Via::path:
      return "path";
    case Via::rpath:
      return "RPATH";
    case Via::library_path:
      return "LD_LIBRARY_PATH";
    case Via::runpath:
      return "RUNPATH";
    case Via::cache:
      return "ld.so.cache";
    case Via::default_directory:
      return "default";
    case Via::assumed:
      break;
  }
  return "assumed";
}

const Problem* Step::first_failure() const {
  const auto found = std::ranges::find(problems, true, &Problem::fatal);
  return found == problems.end() ? nullptr : &*found;
}

Process Process::exec(const System& system, const std::string& path, const Settings& settings) {
  return Process(started(map_program(system, path, settings)));
}

Process Process::exec_neutral(const System& system, const elf::Object* like, const Settings& settings) {
  return Process(started(map_neutral_program(system, like, settings)));
}

Process::Process(std::unique_ptr<State> state) : state_(std::move(state)) {}
Process::Process(const Process& other) : state_(std::make_unique<State>(*other.state_)) {}
Process::Process(Process&& other) noexcept = default;
Process& Process::operator=(const Process& other) { return *this = Process(other); }
Process& Process::operator=(Process&& other) noexcept = default;
Process::~Process() = default;

Step Process::dlopen(const OpenRequest& request) { return open_library(*state_, request); }

const System& Process::system() const { return *state_->system; }
const Step& Process::start_up() const { return state_->start_up; }
bool Process::is_static() const { return state_->is_static; }
const std::vector<LoadedObject>& Process::objects() const { return state_->objects; }
const std::vector<ObjectId>& Process::link_map() const { return state_->list; }
const std::vector<Search>& Process::searches() const { return state_->searches; }
const StaticTls& Process::static_tls() const { return state_->tls; }

std::vector<std::string> Process::assumptions() const { return state_->assumptions; }

ObjectId Process::find_object(std::string_view name) const {
  if (const auto known = state_->names.find(name); known != state_->names.end()) {
    return known->second.object;
  }
  ObjectId by_file_name = kNoObject;
  const bool is_path = contains(name, "/");
  for (const ObjectId id : state_->list) {
    const LoadedObject& object = state_->objects[id];
    if (object.path == name || (object.file != nullptr && object.file->dynamic.soname == name) ||
        (is_path && object.file != nullptr && system().view().same_file(object.path, name))) {
      return id;
    }
    if (by_file_name == kNoObject && fs::name_of(object.path) == name) {
      by_file_name = id;
    }
  }
  return by_file_name;
}

Search Process::probe(const std::string& name, ObjectId caller, bool ignore_loaded) const {
  caller = caller < state_->objects.size() ? caller : kProgram;
  return state_->loader == nullptr ? Search{name, Search::Cause::dlopen, caller}
                                   : probe_object(*state_, name, caller, ignore_loaded);
}

std::vector<Problem> Process::failing_lazy_calls(ObjectId first) const {
  return find_failing_lazy_calls(*state_, first);
}

std::vector<Binding> Process::bindings(ObjectId object, std::string_view symbol) const {
  return object < state_->objects.size() ? find_bindings(*state_, object, symbol) : std::vector<Binding>();
}

std::vector<Binding> Process::bindings_of(ObjectId object, std::span<const std::uint32_t> symbols) const {
  return find_bindings_of(*state_, object, symbols);
}

std::vector<ObjectId> Process::scope_of(ObjectId object) const {
  return Scope(*state_, object, Scope::Moment::now).objects();
}

std::vector<ObjectId> Process::dependencies_of(ObjectId object) const {
  std::vector<ObjectId> reached{object};
  std::vector<bool> is_reached(state_->objects.size());
  is_reached[object] = true;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const ObjectId id : state_->links[reached[next]].dependencies) {
      if (id != kNoObject && !is_reached[id]) {
        is_reached[id] = true;
        reached.push_back(id);
      }
    }
  }
  return reached;
}

const std::vector<ObjectId>& Process::global_scope() const { return state_->global_scope; }

std::string Process::loader_name() const { return state_->loader == nullptr ? "" : state_->traits().name; }

std::vector<std::string> Process::default_directories() const {
  std::vector<std::string> directories;
  if (state_->loader != nullptr) {
    for (const Directory* directory : state_->loader->default_directories()) {
      directories.push_back(directory->prefix.substr(0, directory->prefix.size() - 1));
    }
  }
  return directories;
}

}  // namespace elfcheck::loader
