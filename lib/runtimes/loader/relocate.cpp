#include "loader/relocate.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "loader/lookup.hpp"
#include "loader/messages.hpp"

namespace elfcheck::loader {
namespace {

using Kind = Problem::Kind;

// The libraries and versions that are known to be missing, so that their symbols are not reported again.
class Gaps {
 public:
  void add(const Step& step) {
    for (const Problem& problem : step.problems) {
      if (problem.kind == Kind::version_not_found) {
        versions_.insert(key(problem.object, problem.library, problem.version));
      } else if (problem.fatal && (problem.search != kNoSearch || problem.kind == Kind::library_not_found ||
                                   problem.kind == Kind::damaged_file)) {
        lacks_library_ = true;
      }
    }
  }

  bool explain(const State& state, ObjectId object, const Request& request) const {
    if (request.version_file == nullptr) {
      return lacks_library_;
    }
    const ObjectId named = state.named_by_version(*request.version_file);
    return named == kNoObject || state.links[named].linkage == nullptr ||
           versions_.contains(key(object, *request.version_file, request.version->name));
  }

 private:
  static std::string key(ObjectId object, std::string_view library, std::string_view version) {
    return fmt::format("{} {} {}", object, library, version);
  }

  bool lacks_library_ = false;
  StringSet versions_;
};

bool binds_now(const elf::Object& file) {
  return (file.dynamic.flags & DF_BIND_NOW) != 0 || (file.dynamic.flags_1 & DF_1_NOW) != 0;
}

void read_symbols(State& state, ObjectId id, Step& step) {
  const LoadedObject& object = state.objects[id];
  if (object.file == nullptr) {
    return;
  }
  if (const std::string& damage = object.file->symbols().damage; !damage.empty()) {
    step.problems.push_back({.kind = Kind::damaged_file,
                             .reason = damage,
                             .object = object.loaded_by == kNoObject ? id : object.loaded_by,
                             .library = object.name,
                             .path = object.path,
                             .search = object.search});
  } else {
    state.links[id].linkage = &state.loader->build().linkage_of(*object.file);
  }
}

class Relocator {
 public:
  Relocator(State& state, ObjectId id, const Gaps& gaps, Step& step)
      : state_(state),
        id_(id),
        linkage_(*state.links[id].linkage),
        scope_(state, id, Scope::Moment::at_load),
        gaps_(gaps),
        step_(step) {}

  // `ifunc_definers` are the step's objects that export indirect functions.
  void run(const std::vector<ObjectId>& ifunc_definers) {
    std::vector<std::uint32_t> references = scope_.doubtful_references();
    add_early_ifunc_uses(ifunc_definers, references);
    if (state_.traits().musl) {
      // musl takes the PLT's table first, so it meets a missing function before a missing variable.
      std::stable_partition(references.begin(), references.end(), [&](std::uint32_t reference) {
        return linkage_.table().references[reference].in_plt;
      });
    }
    for (const std::uint32_t reference : references) {
      if (is_deferred(state_, id_, reference)) {
        state_.links[id_].doubtful_calls.push_back(reference);
      } else {
        bind(reference);
      }
    }
  }

 private:
  void add_early_ifunc_uses(std::vector<ObjectId> definers, std::vector<std::uint32_t>& references) const {
    std::erase_if(definers,
                  [&](ObjectId definer) { return definer == id_ || state_.links[definer].relocated; });
    if (definers.empty()) {
      return;
    }
    const std::size_t before = references.size();
    for (const std::uint32_t reference : linkage_.imports()) {
      if (is_deferred(state_, id_, reference)) {
        continue;
      }
      const Request request = linkage_.request_of(reference);
      if (std::ranges::any_of(definers, [&](ObjectId definer) {
            const elf::Symbol* symbol = state_.links[definer].linkage->match(request);
            return symbol != nullptr && symbol->type() == STT_GNU_IFUNC;
          })) {
        references.push_back(reference);
      }
    }
    if (references.size() != before) {
      std::ranges::sort(references);
      references.erase(std::unique(references.begin(), references.end()), references.end());
    }
  }

  void bind(std::uint32_t reference) {
    const Request request = linkage_.request_of(reference);
    if (request.kind == Relocation::indirect) {
      report(Kind::bad_library, true, request, id_, "musl has no indirect functions",
             fmt::format("Error relocating {}: unsupported relocation type {}", state_.name_of(id_),
                         linkage_.table().references[reference].type));
      return;
    }
    const Resolution found = scope_.resolve(reference, request);
    if (found.fails(request)) {
      const bool repeated = !failed_.insert(linkage_.table().references[reference].symbol).second;
      if (state_.tracing || (!repeated && !gaps_.explain(state_, id_, request))) {
        step_.problems.push_back(describe_failure(state_, id_, request, found, false));
      }
    } else if (found.symbol != nullptr) {
      place_tls(request, found.provider);
      if (!state_.traits().musl) {
        check_protected(reference, request, found);
        check_copy_size(reference, request, found);
        check_ifunc(request, found);
      }
    }
  }

  void report(Kind kind, bool fatal, const Request& request, ObjectId provider, std::string reason,
              std::string message) {
    step_.problems.push_back({.kind = kind,
                              .fatal = fatal,
                              .message = std::move(message),
                              .reason = std::move(reason),
                              .object = id_,
                              .library = state_.objects[provider].name,
                              .path = state_.objects[provider].path,
                              .symbol = std::string(request.name),
                              .provider = provider});
  }

  void place_tls(const Request& request, ObjectId definer) {
    const LoadedObject& object = state_.objects[definer];
    const bool required = request.kind == Relocation::tls_static;
    if (object.step == 0 || (!required && request.kind != Relocation::tls_descriptor)) {
      return;
    }
    state_.notice_failure(step_);
    const elf::Segment* block = object.file->find_segment(PT_TLS);
    const bool placed =
        block == nullptr || (!state_.traits().musl && state_.tls.place(definer, *object.file, !required));
    if (placed || !required || has(without_room_, definer)) {
      return;
    }
    without_room_.push_back(definer);
    if (state_.traits().musl) {
      report(Kind::static_tls, true, request, definer,
             "musl gives static TLS only to objects loaded at start-up",
             fmt::format("Error relocating {}: {}: initial-exec TLS resolves to dynamic definition in {}",
                         state_.name_of(id_), request.name, object.path));
    } else {
      report(Kind::static_tls, true, request, definer,
             fmt::format("needs {} bytes aligned to {}, and {} are spare", block->memory_size,
                         block->alignment, state_.tls.spare()),
             glibc_error(state_, object.path, "cannot allocate memory in static TLS block"));
    }
  }

  void check_protected(std::uint32_t reference, const Request& request, const Resolution& found) {
    const elf::Symbol& own = linkage_.symbol_of(reference);
    const bool is_copy = request.kind == Relocation::copy;
    const bool is_plt_address = request.kind == Relocation::plt && own.value != 0 && !own.is_defined();
    if (!state_.traits().warns_of_protected_symbols || id_ != kProgram ||
        found.symbol->visibility() != STV_PROTECTED || (!is_copy && !is_plt_address)) {
      return;
    }
    const std::string& definer = state_.name_of(found.provider);
    report(Kind::other_warning, false, request, found.provider, "the program duplicates a protected symbol",
           is_copy
               ? fmt::format("warning: copy relocation against non-copyable protected symbol `{}' in `{}'",
                             request.name, definer)
               : fmt::format("warning: direct reference to protected function `{}' in `{}' may break "
                             "pointer equality",
                             request.name, definer));
    // AArch64's loader does not read that property.
    if (state_.traits().machine->number != EM_AARCH64 &&
        needs_indirect_extern_access(*state_.objects[found.provider].file)) {
      const std::string reason = "error due to GNU_PROPERTY_1_NEEDED_INDIRECT_EXTERN_ACCESS";
      report(Kind::bad_library, true, request, found.provider, reason,
             glibc_error(state_, definer, reason, request.name));
    }
  }

  void check_copy_size(std::uint32_t reference, const Request& request, const Resolution& found) {
    const std::uint64_t room = linkage_.symbol_of(reference).size;
    // ldd -r reports a smaller definition too.
    if (request.kind == Relocation::copy &&
        (found.symbol->size > room || (state_.tracing && found.symbol->size < room))) {
      report(Kind::other_warning, false, request, found.provider, "a copied variable has changed its size",
             fmt::format("{}{}: Symbol `{}' has different size in shared object, consider re-linking",
                         state_.traits().machine->number == EM_RISCV ? "  " : "", state_.program_name(),
                         request.name));
    }
  }

  void check_ifunc(const Request& request, const Resolution& found) {
    if (!state_.traits().warns_of_early_ifunc || state_.tracing || found.symbol->type() != STT_GNU_IFUNC ||
        found.provider == id_ || state_.links[found.provider].relocated) {
      return;
    }
    const std::string reason = "it uses an indirect function of an object that is not relocated yet";
    if (found.provider == kProgram && state_.traits().refuses_ifunc_in_program) {
      report(
          Kind::bad_library, true, request, found.provider, reason,
          fmt::format("{}: IFUNC symbol '{}' referenced in '{}' is defined in the executable and creates an "
                      "unsatisfiable circular dependency.",
                      state_.program_name(), request.name, state_.name_of(id_)));
    } else if (found.provider != kProgram) {
      report(Kind::other_warning, false, request, found.provider, reason,
             fmt::format("{}: Relink `{}' with `{}' for IFUNC symbol `{}'", state_.program_name(),
                         state_.name_of(id_), state_.name_of(found.provider), request.name));
    }
  }

  State& state_;
  ObjectId id_;
  const Linkage& linkage_;
  Scope scope_;
  const Gaps& gaps_;
  Step& step_;
  std::unordered_set<std::uint32_t> failed_;
  std::vector<ObjectId> without_room_;
};

}  // namespace

bool is_deferred(const State& state, ObjectId object, std::uint32_t reference) {
  const Link& link = state.links[object];
  if (!link.lazy || !state.traits().musl) {
    return link.lazy && link.linkage->can_be_lazy(reference);
  }
  const Relocation kind = link.linkage->kind_of(reference);
  return kind == Relocation::plt || kind == Relocation::got;
}

void relocate(State& state, const std::vector<ObjectId>& order, bool lazy, Step& step) {
  std::vector<ObjectId> ifunc_definers;
  for (const ObjectId id : order) {
    read_symbols(state, id, step);
    Link& link = state.links[id];
    link.globals_at_load = static_cast<std::uint32_t>(state.global_scope.size());
    link.lazy = lazy && link.linkage != nullptr && !binds_now(*state.objects[id].file);
    // The interpreter relocates itself before all else.
    link.relocated = id == state.interpreter;
    if (state.traits().warns_of_early_ifunc && !state.tracing && link.linkage != nullptr &&
        link.linkage->exports_ifunc()) {
      ifunc_definers.push_back(id);
    }
  }
  Gaps gaps;
  gaps.add(step);
  if (state.step != 0) {
    gaps.add(state.start_up);
  }
  for (const ObjectId id : order) {
    if (state.links[id].linkage != nullptr && id != state.interpreter) {
      Relocator(state, id, gaps, step).run(ifunc_definers);
    }
    state.links[id].relocated = true;
    state.relocation_history.push_back(id);
  }
}

std::vector<Problem> find_failing_lazy_calls(const State& state, ObjectId first) {
  std::vector<Problem> problems;
  Gaps gaps;
  gaps.add(state.start_up);
  for (ObjectId id = first; id < state.objects.size(); ++id) {
    const Link& link = state.links[id];
    if (state.objects[id].rolled_back || link.doubtful_calls.empty()) {
      continue;
    }
    const Scope scope(state, id, Scope::Moment::now);
    std::unordered_set<std::uint32_t> failed;
    for (const std::uint32_t reference : link.doubtful_calls) {
      const Request request = link.linkage->request_of(reference);
      const Resolution found = scope.resolve(reference, request);
      if (found.fails(request) && !gaps.explain(state, id, request) &&
          failed.insert(link.linkage->table().references[reference].symbol).second) {
        problems.push_back(describe_failure(state, id, request, found, true));
      }
    }
  }
  return problems;
}

}  // namespace elfcheck::loader
