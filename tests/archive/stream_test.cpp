#include <gmock/gmock.h>
#include <unistd.h>

#include <array>

#include "archive/archives.hpp"
#include "archive/decompress.hpp"
#include "archive/digest.hpp"
#include "archive/read_ahead.hpp"
#include "archive/spool.hpp"
#include "fs/host.hpp"
#include "fs/view.hpp"
#include "support/failure.hpp"
#include "support/temp_directory.hpp"

namespace elfcheck::test {
namespace {

using namespace archive;
using testing::HasSubstr;

std::string everything(Stream& stream) {
  std::string text;
  drain(*observed(stream, [&](std::string_view chunk) { text += chunk; }));
  return text;
}

std::string unpack(const std::string& packed, std::size_t chunk_size = 1000, const Limits& limits = {}) {
  TextStream source(packed, chunk_size);
  Cursor cursor(source);
  return everything(*decompressed(cursor, limits));
}

std::string numbers(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    text += std::to_string(i * 7919L);
  }
  return text;
}

TEST(Decompress, JoinsMembersAndFramesWhereverChunksEnd) {
  const std::string text = numbers(1000);
  for (const std::size_t chunk_size : {1, 3, 7, 512, 100'000}) {
    EXPECT_EQ(unpack(gzip(text) + gzip("") + gzip("tail"), chunk_size), text + "tail") << chunk_size;
    EXPECT_EQ(unpack(zstd(text) + zstd("tail"), chunk_size), text + "tail") << chunk_size;
    EXPECT_EQ(unpack(text, chunk_size), text);
  }
}

TEST(Decompress, GivesOutputLongerThanItsBuffer) {
  const std::string zeros(3 * kChunkSize, '\0');
  EXPECT_TRUE(unpack(gzip(zeros), kChunkSize) == zeros);
  EXPECT_TRUE(unpack(zstd(zeros), kChunkSize) == zeros);
}

TEST(Decompress, PassesOverPaddingAndSkippableFrames) {
  EXPECT_EQ(unpack(gzip("text") + std::string(5000, '\0')), "text");
  const std::string skippable("\x50\x2a\x4d\x18\2\0\0\0ab", 10);
  EXPECT_EQ(unpack(skippable + zstd("text") + skippable), "text");
}

TEST(Decompress, RefusesEveryTruncation) {
  for (const std::string& packed : {gzip(numbers(100)), zstd(numbers(100))}) {
    for (std::size_t size = 4; size < packed.size(); ++size) {
      EXPECT_THAT(failure_of([&] { unpack(packed.substr(0, size)); }), HasSubstr("cut short")) << size;
    }
  }
}

TEST(Decompress, ComparesTheGzipChecksum) {
  std::string packed = gzip(numbers(100));
  packed[packed.size() - 6] ^= 1;
  EXPECT_THAT(failure_of([&] { unpack(packed); }), HasSubstr("corrupt gzip data"));
}

TEST(Decompress, StopsAtTheLimitOnExpansion) {
  const Limits limits{.expansion_allowance = kMiB};
  EXPECT_THAT(failure_of([&] { unpack(zstd(std::string(8 * kMiB, 'x')), 1000, limits); }),
              HasSubstr("more than the limit of 1 MiB plus 200 times its size"));
}

TEST(Digest, MatchesThePublishedVectors) {
  EXPECT_EQ(digest_of("abc"), "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  Hasher hasher("sha512:");
  hasher.add("abc");
  const std::string digest = hasher.finish();
  EXPECT_THAT(digest, testing::StartsWith("sha512:ddaf35a193617abacc417349ae204131"));
  EXPECT_TRUE(is_digest(digest));
  EXPECT_FALSE(is_digest("sha256:../../" + std::string(58, 'a')));
}

TEST(ReadAhead, KeepsTheOrderAndPassesOnAFailure) {
  const std::string text = numbers(1'000'000);
  TextStream source(text, 70'000);
  EXPECT_TRUE(everything(*read_ahead(source, 2)) == text);

  TextStream again(text);
  const auto failing = observed(again, [](std::string_view) { throw Failure("broken"); });
  EXPECT_EQ(failure_of([&] { drain(*read_ahead(*failing, 2)); }), "broken");
}

TEST(ReadAhead, GivesAllThatCameBeforeAFailure) {
  const std::string text = numbers(1'000'000);
  const std::string cut = zstd(text) + zstd(text).substr(0, 10);
  TextStream source(cut, 70'000);
  Cursor packed(source);
  const Limits limits;
  const auto unpacked = decompressed(packed, limits);
  const auto ahead = read_ahead(*unpacked, 2);
  Cursor cursor(*ahead);
  std::string read(text.size(), '\0');
  cursor.read(read);
  EXPECT_TRUE(read == text);
  EXPECT_EQ(failure_of([&] { drain(cursor); }), "the compressed data is cut short");
}

TEST(DescriptorStream, StopsWaitingWhenCancelled) {
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  std::stop_source stop;
  const Control control(Options{.stop = stop.get_token()});
  const auto stream = descriptor_stream(ends[0], control);
  ASSERT_EQ(::write(ends[1], "x", 1), 1);
  EXPECT_EQ(stream->next(), "x");
  stop.request_stop();
  EXPECT_THROW(stream->next(), Cancelled);
  ::close(ends[0]);
  ::close(ends[1]);
}

TEST(Spool, SpillsToAFileThatHasNoName) {
  const TempDirectory scratch;
  Spool spool(scratch.path(), {.kept_in_memory = 4, .kept_in_scratch = 20});
  TextStream source("streamed", 3);
  Cursor cursor(source);
  const auto first = spool.keep("in scratch");
  const auto second = spool.keep(cursor, 8);
  EXPECT_EQ(*fs::read_range(*first, 3, 100), "scratch");
  EXPECT_EQ(*fs::read_range(*second, 0, 100), "streamed");
  EXPECT_TRUE(fs::host_filesystem()->list(scratch.path())->empty());
  EXPECT_THAT(failure_of([&] { spool.keep("too much now"); }),
              HasSubstr("more scratch space than the limit"));
}

TEST(Spool, NeedsItsFolderOnlyOnceMemoryIsFull) {
  Spool spool("/no/such/folder", {.kept_in_memory = 4});
  EXPECT_EQ(spool.keep("abc")->size(), 3U);
  EXPECT_THAT([&] { spool.keep("abc"); },
              testing::ThrowsMessage<Shortage>(testing::StrEq(
                  "cannot write a scratch file in /no/such/folder: No such file or directory")));
}

}  // namespace
}  // namespace elfcheck::test
