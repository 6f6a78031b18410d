// References that bind, but to an unrelated file and not to the one that they were linked against.
#include <elf.h>

#include <algorithm>
#include <map>

#include "fs/path.hpp"
#include "rules/fault.hpp"

namespace elfcheck::rules {
namespace {

using loader::kNoObject;
using loader::ObjectId;

/// Whether `file` exports most of a library's functions, as Qt does those of the zlib inside it.
bool has_linked_in(const elf::Object& file, const elf::Object& library) {
  constexpr std::size_t kLeastFunctions = 8;
  const elf::SymbolTable& table = library.symbols().table;
  std::size_t functions = 0;
  std::size_t shared = 0;
  for (std::uint32_t index = 0; index < table.symbols.size(); ++index) {
    if (table.symbols[index].is_defined() && table.symbols[index].type() == STT_FUNC) {
      ++functions;
      shared += file.symbols().table.definition_of(table.name_of(index)) != nullptr ? 1 : 0;
    }
  }
  return shared >= kLeastFunctions && 2 * shared > functions;
}

std::vector<std::uint32_t> imports_of(const elf::Object& file) {
  const elf::SymbolTable& table = file.symbols().table;
  std::vector<std::uint32_t> imports;
  for (std::uint32_t index = 0; index < table.symbols.size(); ++index) {
    if (!table.symbols[index].is_defined()) {
      imports.push_back(index);
    }
  }
  return imports;
}

class CaptureCheck {
 public:
  CaptureCheck(const Run& run, Faults& faults)
      : facts_(*run.facts), run_(run), process_(*run.process), faults_(faults) {}

  void check(ObjectId user) {
    const std::vector<ObjectId> dependencies = process_.dependencies_of(user);
    std::vector<bool> is_passed(process_.objects().size());
    for (const ObjectId id : dependencies) {
      is_passed[id] = true;
    }
    for (const ObjectId captor : process_.scope_of(user)) {
      const bool is_new = !is_passed[captor];
      is_passed[captor] = true;
      if (is_new && may_capture(captor) && !facts::overlap_of(facts_, file(user), file(captor)).empty() &&
          !is_hook_or_sibling(captor, user)) {
        check_pair(user, captor, dependencies);
      }
    }
  }

  /// A copy of libstdc++ that numbers facets itself, and keeps the numbers in another copy's variables.
  void check_locales(ObjectId user) {
    const ObjectId holder = is_only_swept(user) ? kNoObject : provider_of(user, facts::kFacetNumber);
    if (holder != kNoObject && holder != user && may_capture(holder) && !is_only_swept(holder) &&
        facts::has_own_locales(file(holder)) &&
        provider_of(user, facts::kFacetNumbering) != provider_of(holder, facts::kFacetNumbering)) {
      add(user, holder, {CapturedSymbols::Way::unique_objects, user, {facts::kFacetNumber}});
    }
  }

 private:
  const elf::Object& file(ObjectId id) const { return *run_.object(id).file; }

  /// The file itself, if it has no such reference.
  ObjectId provider_of(ObjectId user, std::string_view symbol) const {
    const std::vector<loader::Binding> bindings = process_.bindings(user, symbol);
    return bindings.empty() ? user : bindings[0].provider;
  }

  /// A program and a preload replace symbols on purpose.
  bool may_capture(ObjectId id) const {
    const loader::LoadedObject& object = run_.object(id);
    const bool is_preloaded = object.search != loader::kNoSearch &&
                              process_.searches()[object.search].cause == loader::Search::Cause::preload;
    return id != loader::kProgram && object.file != nullptr && !object.rolled_back && !is_preloaded;
  }

  /// It was loaded because every module of its package is, and nothing is seen to import it.
  bool is_only_swept(ObjectId id) const {
    return run_.plan.python != nullptr && std::ranges::any_of(run_.opened, [&](const simulate::Step& step) {
             return step.origin == simulate::Origin::target && step.reach != Reach::certain &&
                    has(step.names, run_.object(id).name);
           });
  }

  /// All of a C library's interface that the file uses goes to another copy, so no data passes between the
  /// two.
  bool is_whole_replacement(ObjectId user, ObjectId intended, ObjectId captor,
                            const std::vector<std::string>& captured) const {
    // Fewer may be unrelated functions that share their names.
    constexpr std::size_t kLeastTelling = 8;
    // A C library's functions start alike, as inflateEnd and inflateValidate do.
    constexpr std::size_t kFamilyLetters = 4;
    if (intended == user ||
        std::ranges::any_of(captured, [](const std::string& name) { return name.starts_with("_Z"); })) {
      return false;
    }
    const bool is_linked_in = has_linked_in(file(intended), file(captor));
    const auto is_of_that_library = [&](const std::string& symbol) {
      return !is_linked_in || std::ranges::any_of(captured, [&](const std::string& name) {
        return name.starts_with(symbol.substr(0, kFamilyLetters));
      });
    };
    return (is_linked_in || captured.size() >= kLeastTelling) &&
           std::ranges::none_of(process_.bindings_of(user, imports_of(file(user))),
                                [&](const loader::Binding& binding) {
                                  return binding.provider == intended && is_of_that_library(binding.symbol);
                                });
  }

  bool are_of_one_package(ObjectId first, ObjectId second) const {
    const installed::Owner* owner = facts_.owners->of(run_.path_of(first));
    return owner != nullptr && owner == facts_.owners->of(run_.path_of(second));
  }

  /// A library may replace the hooks of one that it links, and a package's makers have tried its files
  /// together.
  bool is_hook_or_sibling(ObjectId captor, ObjectId user) const {
    return has(process_.dependencies_of(captor), user) || are_of_one_package(captor, user);
  }

  /// Both sonames have a version, so those tell whether the interfaces differ.
  bool are_of_one_library(ObjectId first, ObjectId second) const {
    const std::string one = run_.name_of(first);
    const std::string other = run_.name_of(second);
    return library_stem(one) == library_stem(other) && release_in_file_name(one) &&
           release_in_file_name(other);
  }

  bool have_one_interface(ObjectId first, ObjectId second) const {
    return are_of_one_library(first, second) &&
           release_in_file_name(run_.name_of(first))[0] == release_in_file_name(run_.name_of(second))[0];
  }

  /// Null if none of them has a strong definition.
  ObjectId intended_for(const char* name, const std::vector<ObjectId>& dependencies) const {
    for (const ObjectId id : dependencies) {
      if (const elf::Symbol* symbol =
              run_.object(id).file != nullptr ? file(id).symbols().table.definition_of(name) : nullptr) {
        return symbol->binding() == STB_GLOBAL ? id : kNoObject;
      }
    }
    return kNoObject;
  }

  void check_pair(ObjectId user, ObjectId captor, const std::vector<ObjectId>& dependencies) {
    const elf::SymbolTable& table = file(user).symbols().table;
    std::map<ObjectId, std::vector<std::uint32_t>> by_intended;
    for (const std::uint32_t index : facts::overlap_of(facts_, file(user), file(captor))) {
      by_intended[intended_for(table.name_of(index), dependencies)].push_back(index);
    }
    by_intended.erase(kNoObject);
    for (const auto& [intended, symbols] : by_intended) {
      // Wheels that have zlib linked in are built and tried under interpreters that bring their own.
      const bool is_interpreters =
          run_.plan.python != nullptr && run_.object(captor).step == 0 && intended == user;
      if (is_interpreters || have_one_interface(intended, captor) ||
          (intended != user && is_hook_or_sibling(captor, intended)) ||
          (!are_of_one_library(intended, captor) &&
           facts::are_of_one_release(file(user), symbols, file(intended), file(captor)))) {
        continue;
      }
      std::vector<std::uint32_t> sorted = symbols;
      std::ranges::sort(sorted);
      StringSet captured;
      for (loader::Binding& binding : process_.bindings_of(user, sorted)) {
        if (binding.provider == captor) {
          captured.insert(std::move(binding.symbol));
        }
      }
      CapturedSymbols found{has(process_.global_scope(), captor) ? CapturedSymbols::Way::global_scope
                                                                 : CapturedSymbols::Way::local_scope,
                            intended};
      for (const std::uint32_t index : symbols) {
        if (captured.contains(table.name_of(index))) {
          found.symbols.emplace_back(table.name_of(index));
        }
      }
      if (!found.symbols.empty() && (are_of_one_library(intended, captor) ||
                                     !is_whole_replacement(user, intended, captor, found.symbols))) {
        add(user, captor, std::move(found));
        return;
      }
    }
  }

  /// One file's capture of several others is one cause.
  void add(ObjectId user, ObjectId captor, CapturedSymbols details) {
    if (!has(captors_, captor)) {
      captors_.push_back(captor);
      faults_.push_back(in_run(run_,
                               {.code = Code::captured_symbols,
                                .object_id = user,
                                .provider_id = captor,
                                .details = std::move(details)},
                               run_.is_loaded_on_use(user)));
    }
  }

  const Facts& facts_;
  const Run& run_;
  const loader::Process& process_;
  Faults& faults_;
  std::vector<ObjectId> captors_;
};

}  // namespace

void add_capture_faults(const Facts& /*facts*/, const Run& run, Faults& faults) {
  CaptureCheck check(run, faults);
  for (const ObjectId id : run.live_objects()) {
    if (id < run.first_own) {
      continue;
    }
    check.check(id);
    if (facts::has_own_locales(*run.object(id).file)) {
      check.check_locales(id);
    }
  }
}

}  // namespace elfcheck::rules
