#include "report/views_json.hpp"

#include <array>

#include "report/json_parts.hpp"

namespace elfcheck::report {

std::string to_json(const FileView& file) {
  static constexpr std::array kTypes{"none", "object", "function", "thread_local_object", "indirect_function",
                                     "other"};
  const auto symbol_json = [](const SymbolView& symbol) {
    return Json{{"name", symbol.name},
                {"version", symbol.version},
                {"library", symbol.library},
                {"weak", symbol.weak},
                {"type", kTypes.at(static_cast<std::size_t>(symbol.type))},
                {"size", symbol.size},
                {"is_copied", symbol.is_copied}};
  };
  Json object = object_of({{"path", file.path},
                           {"machine", file.machine},
                           {"interpreter", file.interpreter},
                           {"soname", file.soname},
                           {"rpath", file.rpath},
                           {"runpath", file.runpath},
                           {"build_id", file.build_id},
                           {"least_cpu", file.least_cpu},
                           {"least_driver", file.least_driver}});
  object["size"] = file.size;
  object["is_program"] = file.is_program;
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
