// Python source, imported as a package. The host's answers depend on the name, so loads both work and fail.
#include <cstdint>
#include <string>

#include "fs/memory.hpp"
#include "python/evaluate/interpreter.hpp"

namespace {

using namespace elfcheck;
using python::Answer;
using python::Site;

class ArbitraryHost final : public python::Host {
 public:
  explicit ArbitraryHost(const fs::View& view) : view_(view) {}

  std::vector<std::string> look(python::Look what, const std::string& path) override {
    return python::look_in(view_, what, path);
  }
  std::optional<std::string> variable(const std::string& name) override {
    return name.size() % 2 == 0 ? std::optional(name) : std::nullopt;
  }
  void set_variable(const std::string& /*name*/, const std::string& /*value*/) override {}
  std::string mapped_files() override { return "/lib/libc.so.6\n"; }
  Answer open(const python::Load& load, const Site& /*site*/) override { return answer_for(load.name); }
  Answer find_symbol(python::Handle /*library*/, const std::string& name, const Site& /*site*/) override {
    return answer_for(name);
  }
  Answer find_library(const std::string& name, const std::string& /*path*/, const Site& /*site*/) override {
    return answer_for(name);
  }
  python::FailureId miss_module(const std::string& /*name*/, const std::string& /*file*/,
                                const Site& /*site*/) override {
    return failures_++;
  }
  std::vector<std::string> files_needed_by(python::Handle /*library*/) override { return {}; }
  python::FailureId note_link_error(python::LinkError /*error*/) override { return failures_++; }
  Answer begin_package(const std::string& /*name*/, const Site& /*site*/) override { return {}; }
  Answer end_package(const std::string& /*name*/, const Site& /*site*/) override { return {}; }
  void give_up(gaps::Gap /*gap*/) override {}

 private:
  Answer answer_for(const std::string& name) {
    return {.failure = name.size() % 2 == 0 ? std::optional(failures_++) : std::nullopt,
            .is_certain = name.size() % 3 != 0,
            .text = name};
  }

  const fs::View& view_;
  python::FailureId failures_ = 0;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto files = std::make_shared<fs::MemoryFileSystem>();
  for (const char* name : {"__init__.py", "twin.py", "_native.so"}) {
    files->add_file(std::string("/site-packages/sample/") + name, std::string(data, data + size));
  }
  const fs::View view(files);
  const python::Environment environment = python::read_site_packages(view, "/site-packages");
  const python::Modules modules(view, environment);
  ArbitraryHost host(view);
  python::Interpreter(modules, host).import("sample");
  return 0;
}
