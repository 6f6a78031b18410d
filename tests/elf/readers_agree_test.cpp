// Holds the in-place reader and LIEF equal over this machine's own libraries.
#include <elf.h>
#include <gtest/gtest.h>

#include <set>

#include "elf/reader.hpp"
#include "elf/store.hpp"
#include "fs/host.hpp"
#include "fs/memory.hpp"
#include "support/failure.hpp"

namespace elfcheck::elf {
namespace {

#ifdef ELFCHECK_WITH_LIEF

void expect_equal_symbols(const SymbolTable& ours, const SymbolTable& theirs) {
  EXPECT_TRUE(ours.gnu == theirs.gnu);
  EXPECT_TRUE(ours.sysv == theirs.sysv);
  EXPECT_TRUE(ours.versions == theirs.versions);
  EXPECT_TRUE(ours.references == theirs.references);
  ASSERT_EQ(ours.symbols.size(), theirs.symbols.size());
  const auto fields = [](const Symbol& s) { return std::tuple(s.info, s.other, s.section, s.value, s.size); };
  for (std::uint32_t index = 0; index < ours.symbols.size(); ++index) {
    ASSERT_STREQ(ours.name_of(index), theirs.name_of(index));
    ASSERT_EQ(fields(ours.symbols[index]), fields(theirs.symbols[index])) << ours.name_of(index);
  }
}

// Returns how many distinct files were compared.
std::size_t compare_readers(const std::string& pattern) {
  constexpr std::uint64_t kLargest = std::uint64_t{4} << 20;  // LIEF takes seconds over the few above it.
  const fs::View view(fs::host_filesystem());
  std::set<FileId> compared;
  for (const std::string& path : view.glob("/", pattern)) {
    SCOPED_TRACE(path);
    const Store in_place(Parser::builtin);
    const Object* ours = in_place.find(view, path);
    if (ours == nullptr || ours->size > kLargest || !compared.insert(view.resolve(path)->status.id).second) {
      continue;
    }
    const Store lief(Parser::lief);
    const Object& theirs = **lief.open(view, path);
    EXPECT_EQ(theirs.damage, "");
    EXPECT_EQ(ours->symbols().damage, "");
    EXPECT_TRUE(ours->header == theirs.header);
    EXPECT_TRUE(ours->segments == theirs.segments);
    EXPECT_TRUE(ours->dynamic == theirs.dynamic);
    EXPECT_TRUE(static_cast<const Outline&>(*ours) == theirs);
    expect_equal_symbols(ours->symbols().table, theirs.symbols().table);
  }
  return compared.size();
}

TEST(ReadersAgree, OnTheMachinesLibraries) { EXPECT_GT(compare_readers("usr/lib/*-linux-gnu*/*.so*"), 50U); }
TEST(ReadersAgree, OnTheMachinesPrograms) { EXPECT_GT(compare_readers("usr/bin/*"), 50U); }
TEST(ReadersAgree, On32BitRel) { EXPECT_GT(compare_readers("usr/i686-linux-gnu/lib/*.so*"), 5U); }
TEST(ReadersAgree, On32BitArm) { EXPECT_GT(compare_readers("usr/arm-linux-gnueabihf/lib/*.so*"), 5U); }
TEST(ReadersAgree, On32BitBigEndian) { EXPECT_GT(compare_readers("usr/powerpc-linux-gnu/lib/*.so*"), 5U); }
TEST(ReadersAgree, On64BitBigEndian) { EXPECT_GT(compare_readers("usr/s390x-linux-gnu/lib/*.so*"), 5U); }

#else

TEST(WithoutLief, AskingForItIsAnError) { EXPECT_THROW(Store{Parser::lief}, Failure); }

#endif

TEST(InPlaceReader, NeedsNoSectionHeaders) {
  const fs::View host(fs::host_filesystem());
  std::string bytes = *host.read(host.glob("/", "usr/lib/*-linux-gnu*/libm.so.6").at(0));
  bytes.replace(offsetof(Elf64_Ehdr, e_shoff), 8, 8, '\xff');
  const auto file = fs::memory_file(bytes);
  const auto object = read_in_place(*file, [&] { return IoResult<std::shared_ptr<const File>>(file); });
  EXPECT_EQ(object->dynamic.soname, "libm.so.6");
  EXPECT_NE(object->symbols().table.definition_of("cos"), nullptr);
  EXPECT_EQ(object->symbols().table.definition_of("no_such_symbol"), nullptr);
}

}  // namespace
}  // namespace elfcheck::elf
