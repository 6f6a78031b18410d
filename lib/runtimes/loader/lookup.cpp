#include "loader/lookup.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

#include "loader/messages.hpp"

namespace elfcheck::loader {
namespace {

using Outcome = Resolution::Outcome;

std::vector<ObjectId> assumed_dependencies(const State& state, ObjectId object) {
  std::vector<ObjectId> reached{object};
  std::vector<bool> seen(state.objects.size());
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const ObjectId id : state.links[reached[next]].dependencies) {
      if (id != kNoObject && !seen[id]) {
        seen[id] = true;
        reached.push_back(id);
      }
    }
  }
  std::erase_if(reached, [&](ObjectId id) { return state.objects[id].via != Via::assumed; });
  return reached;
}

// musl from 1.2.4 no longer exports names such as stat64, and finds these as their plain forms.
bool is_large_file_alias(const State& state, std::string_view name) {
  constexpr std::string_view kPlainNames =
      " aio_cancel aio_error aio_fsync aio_read aio_return aio_suspend aio_write alphasort creat fallocate "
      "fgetpos fopen freopen fseeko fsetpos fstat fstatat fstatfs fstatvfs ftello ftruncate ftw getdents "
      "getrlimit glob globfree lio_listio lockf lseek lstat mkostemp mkostemps mkstemp mkstemps mmap nftw "
      "open "
      "openat posix_fadvise pread preadv prlimit pwrite pwritev readdir scandir sendfile "
      "setrlimit stat statfs statvfs tmpfile truncate versionsort __fxstat __fxstatat __lxstat __xstat ";
  return state.traits().aliases_large_file_functions &&
         (name == "readdir64_r" ||
          (name.ends_with("64") &&
           contains(kPlainNames, fmt::format(" {} ", name.substr(0, name.size() - 2)))));
}

}  // namespace

Scope::Scope(const State& state, ObjectId object, Moment moment)
    : state_(state),
      object_(object),
      link_(state.links[object]),
      global_count_(moment == Moment::now ? state.global_scope.size() : link_.globals_at_load),
      local_count_(moment == Moment::now ? link_.local_scopes.size()
                                         : std::min<std::size_t>(link_.local_scopes.size(), 1)) {
  const elf::Object* file = state.objects[object].file;
  if (!state.traits().musl && !link_.deepbind && file != nullptr &&
      (file->dynamic.flags & DF_SYMBOLIC) != 0) {
    parts_.emplace_back(&object_, 1);
  }
  if (link_.deepbind) {
    parts_.emplace_back(link_.local_scopes[0]->order);
  }
  parts_.emplace_back(state.global_scope.data(), global_count_);
  for (std::size_t index = link_.deepbind ? 1 : 0; index < local_count_; ++index) {
    parts_.emplace_back(link_.local_scopes[index]->order);
  }
}

Resolution Scope::find_first(const Request& request) const {
  const Traits& traits = state_.traits();
  const ObjectId named =
      request.version_file == nullptr ? kNoObject : state_.named_by_version(*request.version_file);
  for (const std::span<const ObjectId> part : parts_) {
    for (const ObjectId id : part) {
      const Linkage* linkage = state_.links[id].linkage;
      // The program's own definition is the copy that is being filled.
      if (linkage == nullptr || (request.kind == Relocation::copy && id == kProgram)) {
        continue;
      }
      const elf::Symbol* symbol = linkage->match(request);
      const bool matches_in_named = id == named && (symbol != nullptr || linkage->withholds(request));
      if (matches_in_named && !linkage->has_versions() && traits.asserts_on_unversioned_file) {
        return {Outcome::named_file_unversioned, id};
      }
      if (symbol != nullptr) {
        return {Outcome::bound, id, symbol};
      }
      if (id == named && !matches_in_named && traits.stops_at_versioned_file) {
        return {Outcome::missing_from_named_file, id};
      }
    }
  }
  return {};
}

ObjectId Scope::find_assumed(const Request& request) const {
  const Settings& settings = *state_.settings;
  if (request.version_file != nullptr) {
    const ObjectId named = state_.named_by_version(*request.version_file);
    if (named != kNoObject && state_.objects[named].via == Via::assumed) {
      return named;
    }
  }
  if (any_glob_matches(settings.assumed_symbols, request.name)) {
    return kProgram;
  }
  if (request.version_file != nullptr || request.weak) {
    return kNoObject;
  }
  if (!assumed_dependencies_) {
    assumed_dependencies_ = assumed_dependencies(state_, object_);
  }
  const auto provider = std::ranges::find_if(*assumed_dependencies_, [&](ObjectId id) {
    return !settings.assumed_defines || settings.assumed_defines(state_.objects[id].name, request.name);
  });
  return provider == assumed_dependencies_->end() ? kNoObject : *provider;
}

Resolution Scope::resolve(std::uint32_t reference, const Request& request) const {
  const elf::Symbol& own = link_.linkage->symbol_of(reference);
  if (link_.linkage->is_internal(reference)) {
    return {Outcome::bound, object_, &own};
  }
  const Resolution found = find_first(request);
  if (found.outcome == Outcome::unresolved) {
    const ObjectId stand_in =
        is_large_file_alias(state_, request.name) ? state_.interpreter : find_assumed(request);
    return stand_in == kNoObject ? found : Resolution{Outcome::bound, stand_in};
  }
  if (found.outcome == Outcome::bound && own.visibility() == STV_PROTECTED && !state_.traits().musl) {
    // Only a program's PLT entry, which is the function's address for everyone, can displace it.
    // Older loaders let the program's copy of a variable do so too.
    const bool is_copied = state_.traits().copies_protected_data && request.kind == Relocation::got &&
                           own.type() == STT_OBJECT && found.provider == kProgram &&
                           state_.links[kProgram].linkage->copies(request.name);
    Request call = request;
    call.kind = is_copied ? Relocation::copy : Relocation::plt;
    if (const ObjectId definer = find_first(call).provider;
        request.kind == Relocation::plt || (definer != kNoObject && definer != object_)) {
      return {Outcome::bound, object_, &own};
    }
  }
  return found;
}

bool Scope::contains(ObjectId id) const {
  return state_.links[id].global_position < global_count_ ||
         std::any_of(
             link_.local_scopes.begin(),
             link_.local_scopes.begin() + static_cast<std::ptrdiff_t>(local_count_),
             [&](const auto& closure) { return closure->contains(id); });
}

bool Scope::contains(const Satisfaction::Source& source) const {
  ObjectId id = kNoObject;
  if (source.version_file != nullptr) {
    id = state_.named_by_version(*source.version_file);
  } else if (const auto loaded = state_.by_file.find(source.file); loaded != state_.by_file.end()) {
    id = loaded->second;
  } else {
    id = source.file == &state_.loader->file() ? state_.interpreter : kProgram;
  }
  return id != kNoObject && state_.objects[id].file == source.file && contains(id);
}

// Any definition proves that a reference resolves, so the likeliest places are tried first.
ObjectId Scope::find_any(const Request& request, ObjectId likely) const {
  const auto defines = [&](ObjectId id) {
    return id != kNoObject && state_.links[id].linkage != nullptr &&
           state_.links[id].linkage->match(request) != nullptr && contains(id);
  };
  if (defines(likely)) {
    return likely;
  }
  if (request.version_file != nullptr && state_.traits().stops_at_versioned_file) {
    return kNoObject;
  }
  constexpr std::size_t kNearest = 16;
  const std::span<const ObjectId> dependencies(link_.dependencies);
  for (const ObjectId id : dependencies.first(std::min(kNearest, dependencies.size()))) {
    if (defines(id)) {
      return id;
    }
  }
  for (const std::span<const ObjectId> part : parts_) {
    if (const auto found = std::ranges::find_if(part, defines); found != part.end()) {
      return *found;
    }
  }
  return kNoObject;
}

Satisfaction Scope::find_sources() const {
  const bool insists = state_.traits().stops_at_versioned_file;
  Satisfaction satisfaction;
  ObjectId previous = kNoObject;
  const std::string* previous_file = nullptr;
  ObjectId named = kNoObject;
  for (const std::uint32_t reference : link_.linkage->imports()) {
    // A weak reference can fail only with a loader that insists on the named file.
    if (!insists && !state_.traits().musl && link_.linkage->symbol_of(reference).binding() == STB_WEAK) {
      continue;
    }
    const Request request = link_.linkage->request_of(reference);
    if (request.weak && request.version_file == nullptr) {
      continue;
    }
    if (request.version_file != nullptr && request.version_file != previous_file) {
      previous_file = request.version_file;
      named = state_.named_by_version(*previous_file);
    }
    const ObjectId provider = find_any(request, request.version_file == nullptr ? previous : named);
    if (provider == kNoObject) {
      satisfaction.unsatisfied.push_back(reference);
      continue;
    }
    previous = request.version_file == nullptr ? provider : previous;
    const Satisfaction::Source wanted{state_.objects[provider].file,
                                      insists ? request.version_file : nullptr};
    auto source = std::ranges::find_if(satisfaction.sources, [&](const Satisfaction::Source& known) {
      return known.file == wanted.file && known.version_file == wanted.version_file;
    });
    if (source == satisfaction.sources.end()) {
      source = satisfaction.sources.insert(source, wanted);
    }
    source->references.push_back(reference);
  }
  return satisfaction;
}

std::vector<std::uint32_t> Scope::doubtful_references() const {
  const Linkage& linkage = *link_.linkage;
  std::vector<std::uint32_t> doubtful = linkage.sensitive();
  const auto add = [&](const std::vector<std::uint32_t>& references) {
    doubtful.insert(doubtful.end(), references.begin(), references.end());
  };
  const auto lacks_versions = [&](const elf::VersionNeed& need) {
    const ObjectId named = state_.named_by_version(need.file);
    return named != kNoObject && state_.links[named].linkage != nullptr &&
           !state_.links[named].linkage->has_versions();
  };
  if (state_.traits().asserts_on_unversioned_file &&
      std::ranges::any_of(state_.objects[object_].file->version_needs, lacks_versions)) {
    add(linkage.imports());
  } else {
    const Satisfaction& satisfaction = linkage.satisfaction([&] { return find_sources(); });
    add(satisfaction.unsatisfied);
    for (const Satisfaction::Source& source : satisfaction.sources) {
      if (!contains(source)) {
        add(source.references);
      }
    }
  }
  std::ranges::sort(doubtful);
  return doubtful;
}

Problem describe_failure(const State& state, ObjectId object, const Request& request,
                         const Resolution& resolution, bool at_lazy_call) {
  Problem problem{
      .kind = Problem::Kind::undefined_symbol, .object = object, .symbol = std::string(request.name)};
  const std::string& referrer = state.name_of(object);
  if (state.traits().musl) {
    // A deferred reference that is used just crashes.
    problem.message =
        at_lazy_call ? "" : fmt::format("Error relocating {}: {}: symbol not found", referrer, request.name);
    return problem;
  }
  if (request.version != nullptr) {
    problem.version = request.version->name;
  }
  if (request.version_file != nullptr) {
    problem.library = *request.version_file;
    problem.provider = state.named_by_version(problem.library);
  }
  if (resolution.outcome == Outcome::named_file_unversioned) {
    problem.kind = Problem::Kind::assertion;
    problem.reason = "it asks for a version of a symbol, and " + problem.library + " has no versions";
    problem.message =
        "Inconsistency detected by ld.so: dl-lookup.c: check_match: Assertion `version->filename == NULL || "
        "! _dl_name_match_p (version->filename, map)' failed!";
    return problem;
  }
  std::string_view occasion = "symbol lookup error";
  std::string text =
      "undefined symbol: " + problem.symbol + (problem.version.empty() ? "" : ", version ") + problem.version;
  if (resolution.outcome == Outcome::missing_from_named_file) {
    occasion = "relocation error";
    text = fmt::format("symbol {}{} version {} not defined in file {} with link time reference", request.name,
                       state.traits().comma_before_version ? "," : "", problem.version, problem.library);
  }
  if (state.tracing) {
    problem.message = fmt::format("{}\t({})", text, referrer);
  } else {
    problem.message = at_lazy_call ? glibc_fatal_error(state, referrer, text, occasion)
                                   : glibc_error(state, referrer, text, occasion);
  }
  return problem;
}

}  // namespace elfcheck::loader
