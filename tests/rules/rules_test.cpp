// The rules, from a target in memory to its faults.
#include <gmock/gmock.h>

#include "facts/facts.hpp"
#include "loader/harness/memory_target.hpp"
#include "report/formats.hpp"
#include "rules/fault.hpp"
#include "simulate/simulation.hpp"

namespace elfcheck::rules {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

const Target kProgram{.kind = Target::Kind::elf_file, .path = "/bin/program"};
const Target kFolder{.kind = Target::Kind::folder, .path = "/opt/app", .starts_programs = true};
const Target kTree{.kind = Target::Kind::whole_tree, .path = "/"};

/// Each fault as its severity and its code.
std::vector<std::string> faults_of(std::string_view description, const Target& target,
                                   const Options& options = {}, std::vector<gaps::Gap> gaps = {},
                                   const Variables& variables = {}) {
  const auto files = std::make_shared<test::MemoryTarget>(description);
  const Subject subject{.files = {files, &files->files()},
                        .place = Subject::Place::root,
                        .variables = variables,
                        .targets = {target},
                        .gaps = std::move(gaps)};
  const Control control;
  const Facts facts = facts::gather(subject, options, control);
  std::vector<std::string> found;
  const auto add = [&](const Faults& faults) {
    for (const Fault& fault : faults) {
      found.push_back(std::string(report::name_of(fault.severity())) + " " +
                      std::string(row_of(fault.public_code()).name));
    }
  };
  const simulate::Simulation simulation(facts);
  for (const Plan& plan : simulate::plan_scenarios(facts)) {
    add(judge(std::make_shared<Run>(simulation.run(plan))).faults);
  }
  add(faults_at_rest(facts));
  return found;
}

TEST(LoadRules, AProgramThatLoadsHasNoFault) {
  EXPECT_THAT(faults_of("lib /usr/lib/liba.so def=f\nprogram needs=liba.so call=f", kProgram), IsEmpty());
}

TEST(LoadRules, AllTheSymbolsThatOneFileLacksAreOneFault) {
  EXPECT_THAT(faults_of("program now call=f call=g", kProgram), ElementsAre("error undefined-symbol"));
}

TEST(LoadRules, ALazyCallMayNeverBeMade) {
  EXPECT_THAT(faults_of("program call=f", kProgram), ElementsAre("warning undefined-symbol"));
}

TEST(LoadRules, AMissingLibrarySilencesTheSymbolsThatItMayHave) {
  EXPECT_THAT(faults_of("program now needs=libgone.so call=f", kProgram),
              ElementsAre("error library-not-found"));
}

TEST(LoadRules, AFailedPreloadDoesNotStopTheProgram) {
  EXPECT_THAT(faults_of("program", kProgram, {}, {}, {{"LD_PRELOAD", "libgone.so"}}),
              ElementsAre("warning preload-ignored"));
}

TEST(LoadRules, ALibraryOfAFolderWithoutProgramsIsWhatTheFolderIsFor) {
  EXPECT_THAT(faults_of("program\nlib /opt/app/lib/liba.so.1 soname=liba.so.1 needs=libgone.so", kFolder),
              ElementsAre("error library-not-found"));
}

TEST(LoadRules, APlugInWithoutAKnownHostIsLoweredAndNotHidden) {
  EXPECT_THAT(faults_of("program\nlib /opt/plugins/a.so call=of_host", kTree, {.all = true}),
              ElementsAre("warning undefined-symbol"));
}

TEST(LoadRules, ASystemLibraryMayLeaveNamesToItsUser) {
  EXPECT_THAT(
      faults_of("program\nlib /usr/lib/liba.so.1 soname=liba.so.1 call=of_host", kTree, {.all = true}),
      ElementsAre("note undefined-symbol"));
}

TEST(LoadRules, ASymbolLikeThoseOfADependencyIsNotTheHosts) {
  EXPECT_THAT(faults_of(R"(program
      lib /usr/lib/libwire.so.1 soname=libwire.so.1 def=wire_put
      lib /usr/lib/liba.so.1 soname=liba.so.1 needs=libwire.so.1 call=wire_get)",
                        kTree, {.all = true}),
              ElementsAre("warning undefined-symbol"));
}

TEST(LoadRules, AGapLowersOnlyAFaultThatItCouldPrevent) {
  const gaps::Gap path{.reason = gaps::Reason::computed_variable, .detail = "LD_LIBRARY_PATH"};
  const gaps::Gap home{.reason = gaps::Reason::computed_variable, .detail = "HOME"};
  const std::string alone = "program needs=liba.so";
  const std::string with_copy = alone + "\nlib /opt/app/lib/liba.so";
  EXPECT_THAT(faults_of(with_copy, kProgram, {}, {path}), ElementsAre("warning library-not-found"));
  EXPECT_THAT(faults_of(with_copy, kProgram, {}, {home}), ElementsAre("error library-not-found"));
  EXPECT_THAT(faults_of(alone, kProgram, {}, {path}), ElementsAre("error library-not-found"));
}

TEST(GapRules, OnlyAGapThatCutsShortIsAFault) {
  gaps::Gap gap{gaps::Reason::unreadable_script, "/start"};
  EXPECT_THAT(faults_of("program", kProgram, {}, {gap}), IsEmpty());
  gap.cuts_short = true;
  EXPECT_THAT(faults_of("program", kProgram, {}, {gap}), ElementsAre("warning not-analysed"));
}

TEST(FolderRules, ALostLinkIsAFaultEvenWhereNothingAsksForIt) {
  EXPECT_THAT(faults_of("program\nlib /opt/app/lib/liba.so.1.2 soname=liba.so.1", kFolder),
              ElementsAre("warning broken-link"));
}

TEST(FolderRules, CopiesThatCannotBindAreAFaultWhateverTheOrder) {
  EXPECT_THAT(faults_of(R"(program
      lib /opt/app/new/lib/libcore.so.1 soname=libcore.so.1 def=old def=added
      lib /opt/app/new/lib/libuser.so.1 soname=libuser.so.1 needs=libcore.so.1 call=added
      lib /opt/app/old/lib/libcore.so.1 soname=libcore.so.1 def=old)",
                        kFolder),
              UnorderedElementsAre("warning incompatible-copies"));
}

TEST(DriverRules, TheGivenDriverMustRunTheRuntime) {
  const char* target = "lib /usr/lib/libcudart.so.12 soname=libcudart.so.12\nprogram needs=libcudart.so.12";
  EXPECT_THAT(faults_of(target, kProgram, {.driver = "520.61.05"}), ElementsAre("error driver-too-old"));
  EXPECT_THAT(faults_of(target, kProgram, {.driver = "580.65.06"}), IsEmpty());
}

}  // namespace
}  // namespace elfcheck::rules
