#include "why/views.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "check/check.hpp"
#include "cuda/names.hpp"
#include "cuda/static_runtime.hpp"
#include "facts/symbols.hpp"
#include "loader/cpu.hpp"
#include "support/failure.hpp"

namespace elfcheck::commands {
namespace {

SymbolView::Type type_of(const elf::Symbol& symbol) {
  using Type = SymbolView::Type;
  const std::map<unsigned, Type> types{{STT_NOTYPE, Type::none},
                                       {STT_OBJECT, Type::object},
                                       {STT_COMMON, Type::object},
                                       {STT_FUNC, Type::function},
                                       {STT_TLS, Type::thread_local_object},
                                       {STT_GNU_IFUNC, Type::indirect_function}};
  return types.contains(symbol.type()) ? types.at(symbol.type()) : Type::other;
}

std::string build_id_of(const elf::Object& object) {
  const auto note = std::ranges::find_if(object.notes, [](const elf::Note& each) {
    return each.owner == "GNU" && each.type == NT_GNU_BUILD_ID;
  });
  std::string digits;
  for (const unsigned char byte : note == object.notes.end() ? std::string() : note->description) {
    digits += fmt::format("{:02x}", byte);
  }
  return digits;
}

std::string least_driver_for(const Facts& facts, const elf::Object& object, const std::string& path) {
  const std::string name = object.dynamic.soname.value_or("");
  const Release cuda = glob_matches(cuda::kRuntimeLibrary, name) ? release_in_file_name(name).first(2)
                       : cuda::may_hold_runtime(object) ? Release(facts.static_runtime(path).value_or(""))
                                                        : Release();
  return cuda ? facts.recipes->driver.floor_for(cuda).text() : "";
}

void add_symbols(const elf::Object& object, FileView& view) {
  const elf::SymbolTable& table = object.symbols().table;
  std::set<std::uint32_t> copied;
  const loader::Machine* machine = loader::find_machine(object.header);
  for (const elf::Reference& reference : table.references) {
    if (machine != nullptr && reference.type == machine->types.copy) {
      copied.insert(reference.symbol);
    }
  }
  for (std::uint32_t i = 1; i < table.symbols.size(); ++i) {
    const elf::Symbol& symbol = table.symbols[i];
    const std::string* library = nullptr;
    const auto index = static_cast<std::uint16_t>(
        table.versions.empty() ? 0 : table.versions[i] & ~elf::SymbolTable::kHiddenVersion);
    const elf::Version* version = index > VER_NDX_GLOBAL ? object.version_at(index, &library) : nullptr;
    if (symbol.binding() != STB_LOCAL) {
      (symbol.is_defined() ? view.defined_symbols : view.needed_symbols)
          .push_back({table.name_of(i), version != nullptr ? version->name : "",
                      library != nullptr ? *library : "", symbol.binding() == STB_WEAK, type_of(symbol),
                      symbol.size, copied.contains(i)});
    }
  }
  for (const elf::Version& version : object.version_definitions) {
    if ((version.flags & VER_FLG_BASE) == 0) {
      view.defined_versions.push_back(version.name);
    }
  }
  for (const elf::VersionNeed& need : object.version_needs) {
    std::ranges::transform(
        need.versions, std::back_inserter(view.needed_versions),
        [&](const elf::Version& version) { return NeededVersion{need.file, version.name}; });
  }
}

}  // namespace

FileView view_of(const Facts& facts, const std::string& path) {
  const auto opened = facts.store().open(facts.view(), path);
  if (!opened) {
    throw Failure(path + ": " + describe(opened.error()));
  }
  const elf::Object& object = **opened;
  if (const std::string& damage = object.is_readable() ? object.symbols().damage : object.damage;
      !object.is_readable() || !damage.empty()) {
    throw Failure(path + ": " + (damage.empty() ? "not an ELF file" : damage));
  }
  FileView view{.path = facts.view().tidy(path),
                .machine = elf::machine_name(object.header),
                .interpreter = object.interpreter.value_or(""),
                .soname = object.dynamic.soname.value_or(""),
                .rpath = object.dynamic.rpath.value_or(""),
                .runpath = object.dynamic.runpath.value_or("")};
  for (const elf::Dependency& dependency : object.dynamic.dependencies) {
    if (dependency.tag == DT_NEEDED) {
      view.needed.push_back(dependency.name);
    }
  }
  add_symbols(object, view);
  view.size = object.size;
  view.build_id = build_id_of(object);
  view.is_program = object.is_program();
  view.least_cpu =
      loader::needed_cpu_level(object) > 1 ? loader::cpu_name(loader::needed_cpu_level(object)) : "";
  view.least_driver = least_driver_for(facts, object, path);
  if (const auto& calls = facts.dlopen_calls(path)) {
    view.dlopen_names.emplace();
    std::ranges::for_each(
        *calls, [&](const machine_code::DlopenCall& call) { add_once(*view.dlopen_names, call.name); });
  }
  if (const auto& kernels = facts.kernels(path)) {
    view.gpu_code = elf::architectures_of(*kernels);
  }
  return view;
}

std::vector<Binding> bindings_of(const simulate::Run& run) {
  const std::vector<loader::ObjectId> live =
      run.process ? run.live_objects() : std::vector<loader::ObjectId>();
  std::map<loader::ObjectId, std::string> paths{{loader::kNoObject, ""}};
  const auto path_of = [&](loader::ObjectId id) {
    return paths.contains(id) ? paths[id] : paths[id] = run.path_of(id);
  };
  std::map<std::pair<std::string, std::string>, std::vector<loader::ObjectId>> definers;
  std::vector<Binding> bindings;
  for (const loader::ObjectId id : live) {
    run.facts->control.checkpoint();
    for (const loader::Binding& bound : run.process->bindings(id)) {
      const auto [entry, is_new] = definers.try_emplace({bound.symbol, bound.version});
      if (is_new) {
        const MissingSymbol wanted{.name = bound.symbol, .version = bound.version};
        std::ranges::copy_if(live, std::back_inserter(entry->second), [&](loader::ObjectId other) {
          return facts::defines(*run.object(other).file, wanted);
        });
      }
      Binding& binding = bindings.emplace_back(Binding{
          path_of(id), bound.symbol, bound.version, path_of(bound.provider), {}, bound.lazy, bound.weak});
      for (const loader::ObjectId other : entry->second) {
        if (other != bound.provider) {
          binding.losers.push_back(path_of(other));
        }
      }
    }
  }
  return bindings;
}

std::vector<Binding> bindings_in(const Facts& facts, const std::string& scenario) {
  const Outcome outcome = run_scenarios(facts, simulate::plan_scenarios(facts));
  for (const auto& [run, faults, gaps_of_rules] : outcome.runs) {
    if (run->process &&
        (scenario.empty() || run->scenario_name(false) == scenario || run->scenario_name(true) == scenario)) {
      return bindings_of(*run);
    }
  }
  throw Failure(scenario.empty() ? "the target has no scenario"
                                 : scenario + ": the target has no such scenario");
}

}  // namespace elfcheck::commands
