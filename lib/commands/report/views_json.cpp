#include "report/views_json.hpp"

#include "report/json_parts.hpp"

namespace elfcheck::report {

std::string to_json(const FileView& file) {
  const auto symbol_json = [](const SymbolView& symbol) {
    return Json{{"name", symbol.name},
                {"version", symbol.version},
                {"library", symbol.library},
                {"weak", symbol.weak}};
  };
  Json object = object_of({{"path", file.path},
                           {"machine", file.machine},
                           {"interpreter", file.interpreter},
                           {"soname", file.soname},
                           {"rpath", file.rpath},
                           {"runpath", file.runpath}});
  object["needed"] = file.needed;
  object["defined_versions"] = file.defined_versions;
  object["needed_versions"] = list_of(file.needed_versions, [](const NeededVersion& need) {
    return object_of({{"library", need.library}, {"version", need.version}});
  });
  object["defined_symbols"] = list_of(file.defined_symbols, symbol_json);
  object["needed_symbols"] = list_of(file.needed_symbols, symbol_json);
  object["dlopen_names"] = file.dlopen_names ? Json(*file.dlopen_names) : Json();
  object["gpu_code"] = file.gpu_code ? gpu_code_json(*file.gpu_code) : Json();
  return dump(object);
}

std::string to_json(const std::vector<Binding>& bindings) {
  return dump(list_of(bindings, [](const Binding& binding) {
    Json object = object_of({{"object", binding.object},
                             {"symbol", binding.symbol},
                             {"version", binding.version},
                             {"provider", binding.provider}});
    object["losers"] = binding.losers;
    object["lazy"] = binding.lazy;
    object["weak"] = binding.weak;
    return object;
  }));
}

}  // namespace elfcheck::report
