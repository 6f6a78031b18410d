#include "python/cut/cut_source.hpp"

#include <gmock/gmock.h>

#include "fs/host.hpp"
#include "python/modules.hpp"

namespace elfcheck::test {
namespace {

class FixedKeeper final : public python::cut::Keeper {
 public:
  explicit FixedKeeper(bool keeps_all) : keeps_all_(keeps_all) {}

  bool keeps_statement(std::size_t /*index*/, std::uint32_t /*line*/) override { return keeps_all_; }
  std::optional<std::string> literal(const python::cut::Literal& literal) override {
    const bool is_kept = keeps_all_ || literal.written.starts_with("lib");
    return is_kept ? std::optional<std::string>(literal.written) : std::nullopt;
  }

 private:
  bool keeps_all_;
};

std::string cut(const std::string& source, bool keeps_all = false, const StringSet& exported = {}) {
  FixedKeeper keeper(keeps_all);
  return python::cut::CutSource(source).text(keeper, exported);
}

TEST(CutSource, KeepsImportsAndLoadsOnTheirLines) {
  EXPECT_EQ(cut("KEY = 'a'\nimport ctypes  # why\nname = 'libx.so'\nprint(KEY)\nctypes.CDLL(name,\n  key='b' "
                "'c')\n"),
            "\nimport ctypes\nname = 'libx.so'\n\nctypes.CDLL(name,\n     key= __withheld__ )\n");
}

TEST(CutSource, KeepsTheClausesAroundAnImport) {
  EXPECT_EQ(cut("try:\n  import a\n  run()\nexcept ImportError:\n  warn()\nif x:\n  run()\n"),
            "try:\n import a\n\nexcept ImportError: pass\n");
}

TEST(CutSource, KeepsAFunctionOnlyIfWhatStaysNamesIt) {
  EXPECT_EQ(cut("def unused():\n  import a\ndef used():\n  import b\n  run()\nif used(): import c\n"),
            "\n\ndef used():\n import b\n\nif used(): import c\n");
}

TEST(CutSource, LeavesANameThatAnotherFileImportsUnknown) {
  EXPECT_EQ(cut("KEY = 'a'\nOTHER = 'b'\ndef f(key='c'): pass\n", false, {"KEY", "f"}),
            "KEY = __withheld__\n\nf = __withheld__\n");
}

TEST(CutSource, KeepsOnlyTheErrorOfABrokenFile) {
  const std::string source = "KEY = 'secret\n";
  EXPECT_EQ(cut(source), std::string(python::kBrokenSourceMark) + python::Tree(source).error());
}

TEST(CutSource, LeavesEachModuleOfTheStandardLibraryValid) {
  const fs::View host(fs::host_filesystem());
  const std::vector<std::string> paths = host.glob("/usr/lib", "python3.*/*.py");
  ASSERT_GT(paths.size(), 100U);
  for (const std::string& path : paths) {
    for (const bool keeps_all : {false, true}) {
      EXPECT_EQ(python::Tree(cut(*host.read(path), keeps_all)).error(), "") << path;
    }
  }
}

}  // namespace
}  // namespace elfcheck::test
