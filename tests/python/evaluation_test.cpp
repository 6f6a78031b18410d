#include "python/evaluate/evaluation.hpp"

#include <gmock/gmock.h>

#include "fs/memory.hpp"

namespace elfcheck::python {
namespace {

using ::testing::ElementsAre;

struct Circumstances {
  std::string flavour;
  std::string missing_library;
  bool has_marker = false;
};

/// Notes the libraries that it is asked to open.
class NotingHost final : public Host {
 public:
  explicit NotingHost(Circumstances given) : given_(std::move(given)) {}

  std::vector<std::string> look(Look /*what*/, const std::string& path) override {
    return {path == "/marker" && given_.has_marker ? "file" : ""};
  }
  std::optional<std::string> variable(const std::string& name) override {
    return name == "FLAVOUR" && !given_.flavour.empty() ? std::optional(given_.flavour) : std::nullopt;
  }
  void set_variable(const std::string& /*name*/, const std::string& /*value*/) override {}
  std::string mapped_files() override { return ""; }
  Answer open(const Load& load, const Site& /*site*/) override {
    if (!load.name.empty()) {
      notes.push_back(load.name);
    }
    return {.failure = load.name == given_.missing_library && !load.name.empty() ? std::optional<FailureId>(0)
                                                                                 : std::nullopt};
  }
  Answer find_symbol(Handle /*library*/, const std::string& /*name*/, const Site& /*site*/) override {
    return {};
  }
  Answer find_library(const std::string& /*name*/, const std::string& /*path*/,
                      const Site& /*site*/) override {
    return {};
  }
  std::vector<std::string> files_needed_by(Handle /*library*/) override { return {}; }
  FailureId miss_module(const std::string& /*name*/, const std::string& /*file*/,
                        const Site& /*site*/) override {
    return 0;
  }
  FailureId note_link_error(LinkError /*error*/) override { return 0; }
  Answer begin_package(const std::string& /*name*/, const Site& /*site*/) override { return {}; }
  Answer end_package(const std::string& /*name*/, const Site& /*site*/) override { return {}; }
  void give_up(gaps::Gap /*gap*/) override {}

  std::vector<std::string> notes;

 private:
  Circumstances given_;
};

std::shared_ptr<const FileSystem> files_with(const std::string& first) {
  const auto files = std::make_shared<fs::MemoryFileSystem>();
  files->add_file("/site-packages/first.py", "import ctypes, os\n" + first);
  files->add_file("/site-packages/second.py", "import ctypes, first\nctypes.CDLL(first.later)\n");
  files->add_file("/site-packages/third.py", "import ctypes\nctypes.CDLL('libthird.so')\n");
  return files;
}

class Packages {
 public:
  explicit Packages(const std::string& first) : view_(files_with(first)) {}

  /// The libraries that are opened, with "fails" after each import that does.
  std::vector<std::string> import(const std::vector<std::string>& names, const Circumstances& given,
                                  const Transcripts& transcripts) const {
    NotingHost host(given);
    Evaluation evaluation(modules_, transcripts, host);
    for (const std::string& name : names) {
      if (evaluation.import(name).fails) {
        host.notes.emplace_back("fails");
      }
    }
    host.notes.emplace_back(evaluation.has_imported("third") ? "with third" : "without third");
    return host.notes;
  }

 private:
  fs::View view_;
  Environment environment_ = read_site_packages(view_, "/site-packages");
  Modules modules_{view_, environment_};
};

constexpr const char* kFirst = R"(
ctypes.CDLL("liba.so")
ctypes.CDLL("lib" + os.environ.get("FLAVOUR", "plain") + ".so")
later = "libmarked.so" if os.path.exists("/marker") else "liblater.so"
)";

TEST(Evaluation, FollowsNoSourceWhileTheAnswersAreThoseOfAnEarlierOne) {
  const Transcripts transcripts;
  EXPECT_THAT(Packages(kFirst).import({"first"}, {}, transcripts),
              ElementsAre("liba.so", "libplain.so", "without third"));
  EXPECT_THAT(Packages("").import({"first"}, {}, transcripts),
              ElementsAre("liba.so", "libplain.so", "without third"));
}

TEST(Evaluation, GivesWhatAFreshOneDoesWhateverCameBefore) {
  const Packages packages(kFirst);
  const std::vector<Circumstances> all{{},
                                       {.flavour = "cuda"},
                                       {.missing_library = "liba.so"},
                                       {.missing_library = "liblater.so"},
                                       {.has_marker = true},
                                       {}};
  const std::vector<std::vector<std::string>> orders{
      {"first"}, {"first", "second"}, {"first", "third", "second"}};
  const Transcripts transcripts;
  for (int round = 0; round < 2; ++round) {
    for (const std::vector<std::string>& order : orders) {
      for (const Circumstances& given : all) {
        EXPECT_EQ(packages.import(order, given, transcripts), packages.import(order, given, Transcripts()));
      }
    }
  }
  EXPECT_THAT(packages.import({"first", "second"}, {.missing_library = "libmarked.so", .has_marker = true},
                              transcripts),
              ElementsAre("liba.so", "libplain.so", "libmarked.so", "fails", "without third"));
}

TEST(Evaluation, TakesZipimportForBuiltInWhereItHasNoFile) {
  EXPECT_TRUE(is_built_in("zipimport"));
  EXPECT_FALSE(is_built_in("zipfile"));
}

}  // namespace
}  // namespace elfcheck::python
