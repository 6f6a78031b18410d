#include "python/evaluate/models.hpp"

#include <algorithm>
#include <array>

namespace elfcheck::python {
namespace {

struct ModelFile {
  /// model_os_path.py is for os.path, and model_a__b.py for a._b.
  std::string_view name;
  std::string_view text;
};

constexpr std::array kFiles{
#include "python_models.inc"
};

}  // namespace

const Source* model_of(std::string_view module) {
  static const auto by_module = [] {
    StringMap<Source> models;
    for (const ModelFile& file : kFiles) {
      const std::string_view stem = file.name.substr(0, file.name.find('.')).substr(file.name.find('_') + 1);
      const std::string name =
          stem.starts_with('_') ? std::string(stem) : replace_all(replace_all(stem, "_", "."), "..", "._");
      models.emplace(name, Source{name, std::make_unique<Tree>(std::string(file.text))});
    }
    return models;
  }();
  const auto found = by_module.find(module);
  return found == by_module.end() ? nullptr : &found->second;
}

}  // namespace elfcheck::python
