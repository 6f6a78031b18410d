// Loading an extension module, and the imports that it makes while it starts.
#include <dlfcn.h>

#include <algorithm>

#include "python/evaluate/interpreter.hpp"

namespace elfcheck::python {

void Interpreter::check_start_function(Handle library, std::string_view module) {
  const std::string leaf(module.substr(module.rfind('.') + 1));
  // Such a name is spelt in Punycode.
  if (!is_ascii(leaf)) {
    return;
  }
  const Answer answer = host_.find_symbol(library, "PyInit_" + leaf, site());
  if (answer.failure && host_.find_symbol(library, "PyModExport_" + leaf, site()).failure) {
    raise_for(answer, "ImportError",
              "dynamic module does not define module export function (PyInit_" + leaf + ")");
  }
}

/// Wheels often keep the source that Cython or mypyc compiled, which tells more than constants can.
bool Interpreter::follow_own_source(Namespace& module, const std::string& path) {
  const Source* source = modules_.source_beside(path);
  if (source == nullptr) {
    return false;
  }
  compiled_.insert(&module);
  run_unit(module, *source, Unit::Origin::package);
  return source->path.ends_with(".py");
}

void Interpreter::follow_embedded_import(const EmbeddedImport& embedded) {
  const std::string name = absolute_name(embedded.name);
  names_in_extensions_.insert(name);
  // A package that gives a submodule through its hook means it to be imported on first use.
  const std::size_t dot = name.rfind('.');
  const Value* above = dot != std::string::npos ? imported_->names.find(name.substr(0, dot)) : nullptr;
  const Namespace* parent = above != nullptr ? as<Namespace>(*above) : nullptr;
  if (!embedded.is_required && parent != nullptr && parent->names.find("__getattr__") != nullptr &&
      quotes(source_of(*parent), name.substr(dot + 1))) {
    return;
  }
  const std::size_t mark = raised_.size();
  const std::size_t failures = failures_.size();
  const Scoped doubts(doubts_, doubts_ + 1);
  if (!try_import(name) && embedded.is_required) {
    report_missing(name, true);
  }
  const bool has_cause = std::any_of(raised_.begin() + static_cast<std::ptrdiff_t>(mark), raised_.end(),
                                     [](const Raised& each) { return !each.causes.empty(); });
  if (!has_cause || !embedded.is_required) {
    // A package seldom does without its own modules, so such a failure stays as one that may happen.
    if (!has_cause || top_of(name) != current_package()) {
      take_raised(mark);
    }
    failures_.resize(std::min(failures, failures_.size()));
    is_alive_ = true;
  }
}

void Interpreter::load_extension(Namespace& module, const std::string& path) {
  add_unread_file(module, path);
  const std::optional<std::int64_t> flags = integer_of(attribute(sys_, "_dlopen_flags"));
  if (!flags) {
    give_up(gaps::Reason::computed_flags);
  }
  Answer answer = host_.open(
      {Load::Way::extension, path, flags.value_or(RTLD_LAZY | RTLD_GLOBAL), has_handlers()}, site());
  // Newer releases of mypyc reach a module of the same build without opening its file.
  answer.is_certain = answer.is_certain &&
                      (frame_->unit->source == nullptr || !made_by_mypyc_.contains(frame_->unit->globals));
  if (answer.failure) {
    remember_failure(*answer.failure, true);
  }
  if (raise_for(answer, "ImportError", answer.text) || modules_.is_in_standard_library(path)) {
    module.is_open = true;
    return;
  }
  check_start_function(answer.handle, module.name);
  check_numpy_interface(module, path, answer.handle);
  if (!is_alive_ || (!only_package_.empty() && !module.name.starts_with('_'))) {
    return;
  }
  if (const auto skimmed = is_skimmed_.find(top_of(module.name)); skimmed != is_skimmed_.end()) {
    skimmed->second = true;
    return;
  }
  const std::optional<EmbeddedImports>& embedded =
      modules_.imports_of_extension(path, std::string(module.name));
  if (!embedded) {
    host_.give_up({gaps::Reason::unsearched_extension, path});
    return;
  }
  if (!embedded->modules.empty() && embedded->modules[0].name.ends_with("__mypyc")) {
    made_by_mypyc_.insert(&module);
  }
  for (const EmbeddedImport& each : embedded->modules) {
    if (!embedded->is_compiled_python && contains(each.name, ".") &&
        top_of(each.name) == top_of(module.name)) {
      filled_by_extensions_.insert(each.name);
    }
  }
  const Unit unit{nullptr, Unit::Origin::package, &module};
  Frame frame{&unit, &module, frame_};
  const Scoped current(frame_, &frame);
  const auto follow = [&](bool required) {
    for (const EmbeddedImport& each : embedded->modules) {
      if (is_alive_ && each.is_required == required) {
        follow_embedded_import(each);
      }
    }
  };
  follow(true);
  if (is_alive_ && !(embedded->is_compiled_python && follow_own_source(module, path))) {
    follow(false);
  }
}

}  // namespace elfcheck::python
