// Opens the program and chooses its loader.
#include <elf.h>

#include "loader/steps.hpp"
#include "support/failure.hpp"

namespace elfcheck::loader {
namespace {

std::unique_ptr<State> new_state(const System& system, const Settings& settings) {
  validate_cpu(settings.cpu);
  auto state = std::make_unique<State>();
  state->system = &system;
  state->settings = std::make_shared<const Settings>(settings);
  state->cpu_level = settings.cpu.empty() ? kAssumedCpuLevel : cpu_level(settings.cpu);
  state->start_up.root = kProgram;
  // Enough for most programs, of which a listing simulates hundreds.
  constexpr std::size_t kUsualObjects = 8;
  state->objects.reserve(kUsualObjects);
  state->links.reserve(kUsualObjects);
  state->searches.reserve(2 * kUsualObjects);
  return state;
}

const elf::Object& open_program(const System& system, const std::string& path) {
  const auto file = system.store().open(system.view(), path);
  if (!file) {
    throw Failure(
        path + ": " +
        (file.error() == std::errc::invalid_argument ? "not a regular file" : describe(file.error())));
  }
  if ((*file)->readability == elf::Readability::not_elf) {
    throw Failure(path + ": not an ELF file");
  }
  if ((*file)->is_readable() && (*file)->header.type != ET_DYN && (*file)->header.type != ET_EXEC) {
    throw Failure(path + ": an ELF file, but neither a program nor a shared library");
  }
  return **file;
}

void fail_to_start(State& state, Problem problem) {
  problem.object = kProgram;
  state.start_up.succeeded = false;
  state.start_up.problems.push_back(std::move(problem));
}

void choose_interpreter(State& state, const std::string& path, const elf::Object& program) {
  const System& system = *state.system;
  const std::string& interpreter = *program.interpreter;
  const auto file = system.store().open(system.view(), interpreter);
  if (!file) {
    fail_to_start(state, {.kind = Problem::Kind::interpreter_not_found,
                          .reason = describe(file.error()),
                          .library = interpreter,
                          .path = interpreter});
  } else if (!(*file)->is_readable() || !(*file)->header.same_machine(program.header)) {
    fail_to_start(state, {.kind = Problem::Kind::bad_library,
                          .reason = (*file)->is_readable() ? "built for another machine" : (*file)->damage,
                          .library = interpreter,
                          .path = interpreter});
  } else if (!(*file)->dynamic.present) {
    // Every real loader is a shared object. NixOS puts a static program here, which prints a refusal.
    fail_to_start(state,
                  {.kind = Problem::Kind::interpreter_is_stub, .library = interpreter, .path = interpreter});
  } else if (state.loader = installation_at(system, interpreter); state.loader == nullptr) {
    throw Failure(find_machine(program.header) == nullptr
                      ? path + ": loading on " + elf::machine_name(program.header) + " is not simulated"
                      : path + ": its interpreter " + interpreter + " is neither glibc's loader nor musl's");
  }
}

std::string no_loader_for(const elf::Object* like) {
  if (like != nullptr && find_machine(like->header) == nullptr) {
    return "loading on " + elf::machine_name(like->header) + " is not simulated";
  }
  return "the target has no dynamic loader" +
         (like == nullptr ? "" : " for " + elf::machine_name(like->header));
}

}  // namespace

std::unique_ptr<State> map_program(const System& system, const std::string& path, const Settings& settings) {
  auto state = new_state(system, settings);
  const elf::Object& file = open_program(system, path);
  // The kernel tells the loader a program's real path. A library is known only by the path given.
  const bool is_program = file.is_program();
  if (!file.is_readable()) {
    fail_to_start(*state, {.kind = Problem::Kind::damaged_file, .reason = file.damage, .path = path});
  } else if (is_program && file.interpreter) {
    choose_interpreter(*state, path, file);
  } else if (file.is_shared_library()) {
    state->loader = installation_for(system, &file);
    if (state->loader == nullptr) {
      throw Failure(path + ": " + no_loader_for(&file));
    }
  } else if (is_program || file.header.entry != 0) {
    state->is_static = true;
  } else {
    throw Failure(path + ": a shared library without a dynamic section, such as a file of debug symbols");
  }
  state->add_object({.name = path, .path = path, .file = &file}, kNoObject,
                    origin_of(system.view(), is_program ? system.view().real_path(path) : path));
  return state;
}

std::unique_ptr<State> map_neutral_program(const System& system, const elf::Object* like,
                                           const Settings& settings) {
  auto state = new_state(system, settings);
  state->loader = installation_for(system, like);
  if (state->loader == nullptr) {
    throw Failure("/: " + no_loader_for(like));
  }
  const std::string name = settings.program_name.empty() ? "program" : settings.program_name;
  state->add_object({.name = name, .path = name}, kNoObject, system.view().working_directory());
  return state;
}

}  // namespace elfcheck::loader
