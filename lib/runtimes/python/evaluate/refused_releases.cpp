// A package's own check of another's release, and the check that an extension module makes of NumPy's.
#include <algorithm>

#include "fs/path.hpp"
#include "python/evaluate/interpreter.hpp"
#include "python/numpy_use.hpp"
#include "support/release.hpp"

namespace elfcheck::python {
namespace {

/// A check of a release raises soon after it has read that release.
constexpr std::uint64_t kMaxStepsOfVersionCheck = 20'000;

/// Code reads a package's metadata for other ends too, such as to find its files.
bool is_about_release(std::string_view exception, std::string_view provider) {
  const std::string words =
      installed::canonical_name(exception.substr(std::min(exception.find(':'), exception.size())));
  return contains(words, installed::canonical_name(top_of(provider))) ||
         contains(to_lower(exception), "version");
}

}  // namespace

void LinkCheck::note_name_read(Namespace& module, std::string_view name) {
  if (Coverage* coverage = modules_.coverage(); coverage != nullptr && is_foreign(module.name)) {
    coverage->add_name_of_module(name);
  }
  if (name != "__version__" || !is_foreign(module.name)) {
    return;
  }
  note_version_read(module.name, file_of(module));
  // Packages work their version out in many ways, and arrive at that of their metadata.
  const Value* bound = module.names.find(name);
  if (const installed::Distribution* own =
          bound != nullptr && *bound == nullptr
              ? modules_.environment().find_distribution({installed::canonical_name(module.name)})
              : nullptr) {
    module.names.set("__version__", python_.text(own->version));
  }
}

void LinkCheck::note_version_read(std::string_view provider, std::string_view path) {
  version_read_ = {std::string(provider), std::string(path), python_.tick(), budget_.steps()};
}

bool LinkCheck::is_checking_version() const {
  return version_read_.moment > flow_.module_began &&
         budget_.steps() - version_read_.step < kMaxStepsOfVersionCheck;
}

std::optional<FailureId> LinkCheck::blame_version_check(Value exception) {
  const Frame* raising = flow_.guessed_handlers == 0 ? flow_.package_frame() : nullptr;
  const Namespace* type = as<Namespace>(python_.type_of(exception));
  if (raising == nullptr || type == nullptr) {
    return std::nullopt;
  }
  if (is_checking_version() && version_read_.moment > flow_.conditional_since &&
      is_about_release(python_.describe_exception(exception), version_read_.provider)) {
    return note_link_error(
        {.kind = LinkError::Kind::version, .module = version_read_.provider, .provider = version_read_.path});
  }
  // Generated code has its runtime check the release that generated it, as protobuf's does.
  const Frame* user = raising;
  while (user->function != nullptr && user->caller != nullptr) {
    user = user->caller;
  }
  const std::string_view runtime = distribution_root(raising->unit->globals->name);
  if (!contains(type->name, "Version") || user->unit->source == nullptr ||
      runtime == distribution_root(user->unit->globals->name)) {
    return std::nullopt;
  }
  return note_link_error({.kind = LinkError::Kind::version,
                          .module = std::string(runtime),
                          .provider = raising->unit->source->path,
                          .user = {user->unit->source->path, user->line}});
}

void LinkCheck::refuse_caller(std::string_view runtime, Value exception) {
  const Frame* user = flow_.package_frame();
  while (user != nullptr && user->function != nullptr) {
    user = user->caller;
  }
  const Value* module = python_.importer().imported().names.find(runtime);
  if (user == nullptr || user->unit->source == nullptr || flow_.guessed_handlers > 0 || module == nullptr ||
      !is(*module, Kind::module) ||
      distribution_root(user->unit->globals->name) == distribution_root(runtime)) {
    return;
  }
  flow_.raise(exception, {note_link_error({.kind = LinkError::Kind::version,
                                           .module = std::string(runtime),
                                           .provider = file_of(*as<Namespace>(*module)),
                                           .user = {user->unit->source->path, user->line}})});
}

void LinkCheck::check_numpy_interface(const Namespace& module, const std::string& path, Handle library) {
  const installed::Distribution* numpy = modules_.environment().find_distribution({"numpy"});
  if (!flow_.is_alive || numpy == nullptr || top_of(module.name) == "numpy") {
    return;
  }
  const NumpyUse& use = modules_.numpy_use_of(path);
  std::optional<NumpyRefusal> refusal = numpy_refusal(use, Release(numpy->version));
  // Cython may leave import_array to a library of the same package, as pyarrow does.
  if (!refusal && use.is_cython && !use.imports_array) {
    for (const std::string& needed : host_.files_needed_by(library)) {
      if (!refusal && fs::parent_of(needed) == fs::parent_of(path)) {
        refusal = numpy_refusal(modules_.numpy_use_of(needed), Release(numpy->version));
      }
    }
  }
  if (!refusal) {
    return;
  }
  const FailureId failure = note_link_error({.kind = LinkError::Kind::numpy,
                                             .module = "numpy",
                                             .name = refusal->built_for,
                                             .provider = numpy->roots.empty() ? "" : numpy->roots[0].path,
                                             .user = {path},
                                             .imports = {std::string(module.name)}});
  flow_.raise(python_.new_exception(refusal->exception, refusal->message), {failure});
}

}  // namespace elfcheck::python
