// Loading an extension module, and the imports that it makes while it starts.
#include <dlfcn.h>

#include <algorithm>

#include "python/evaluate/interpreter.hpp"

namespace elfcheck::python {

void Importer::check_start_function(Handle library, std::string_view module) {
  const std::string leaf(module.substr(module.rfind('.') + 1));
  // Such a name is spelt in Punycode.
  if (!is_ascii(leaf)) {
    return;
  }
  const Answer answer = host_.find_symbol(library, "PyInit_" + leaf, flow_.site());
  if (answer.failure && host_.find_symbol(library, "PyModExport_" + leaf, flow_.site()).failure) {
    python_.raise_for(answer, "ImportError",
                      "dynamic module does not define module export function (PyInit_" + leaf + ")");
  }
}

/// Wheels often keep the source that Cython or mypyc compiled, which tells more than constants can.
bool Importer::follow_own_source(Namespace& module, const std::string& path) {
  const Source* source = modules_.source_beside(path);
  if (source == nullptr) {
    return false;
  }
  compiled_.insert(&module);
  run_unit(module, *source, Unit::Origin::package);
  return source->path.ends_with(".py");
}

void Importer::follow_embedded_import(const EmbeddedImport& embedded) {
  const std::string name = absolute_name(embedded.name);
  python_.links().note_name_in_extension(name);
  // A package that gives a submodule through its hook means it to be imported on first use.
  const std::size_t dot = name.rfind('.');
  const Value* above = dot != std::string::npos ? imported_->names.find(name.substr(0, dot)) : nullptr;
  const Namespace* parent = above != nullptr ? as<Namespace>(*above) : nullptr;
  if (!embedded.is_required && parent != nullptr && parent->names.find("__getattr__") != nullptr &&
      python_.links().quotes(source_of(*parent), name.substr(dot + 1))) {
    return;
  }
  const std::size_t mark = flow_.raised.size();
  const std::size_t failures = python_.blame().pending_count();
  const Scoped branches(flow_.open_branches, flow_.open_branches + 1);
  if (!try_import(name) && embedded.is_required) {
    report_missing(name, true);
  }
  const bool has_cause = flow_.has_caused_exception(mark);
  if (!has_cause || !embedded.is_required) {
    // A package seldom does without its own modules, so such a failure stays as one that may happen.
    if (!has_cause || top_of(name) != flow_.current_package()) {
      flow_.take_raised(mark);
    }
    python_.blame().forget_pending_from(failures);
    flow_.is_alive = true;
  }
}

void Importer::load_extension(Namespace& module, const std::string& path) {
  python_.links().add_unread_file(module, path);
  Value given_flags = python_.attribute(sys_, "_dlopen_flags");
  const std::optional<std::int64_t> flags = integer_of(given_flags);
  if (!flags) {
    python_.give_up_on(given_flags, gaps::Reason::computed_flags);
  }
  Answer answer =
      host_.open({Load::Way::extension, path, flags.value_or(RTLD_LAZY | RTLD_GLOBAL), flow_.has_handlers()},
                 flow_.site());
  // Newer releases of mypyc reach a module of the same build without opening its file.
  answer.is_certain = answer.is_certain && (flow_.frame->unit->source == nullptr ||
                                            !made_by_mypyc_.contains(flow_.frame->unit->globals));
  if (answer.failure) {
    python_.blame().remember_failure(*answer.failure, true);
  }
  if (python_.raise_for(answer, "ImportError", answer.text) || modules_.is_in_standard_library(path)) {
    module.is_open = true;
    return;
  }
  check_start_function(answer.handle, module.name);
  python_.links().check_numpy_interface(module, path, answer.handle);
  if (!flow_.is_alive) {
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
      python_.links().note_filled_by_extension(each.name);
    }
  }
  const Unit unit{nullptr, Unit::Origin::package, &module};
  Frame frame{&unit, &module, flow_.frame};
  const Scoped current(flow_.frame, &frame);
  const auto follow = [&](bool required) {
    for (const EmbeddedImport& each : embedded->modules) {
      if (flow_.is_alive && each.is_required == required) {
        follow_embedded_import(each);
      }
    }
  };
  follow(true);
  if (flow_.is_alive && !(embedded->is_compiled_python && follow_own_source(module, path))) {
    follow(false);
  }
}

}  // namespace elfcheck::python
