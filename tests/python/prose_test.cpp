#include "python/syntax/prose.hpp"

#include <gtest/gtest.h>

#include <string>

namespace elfcheck::python::syntax {
namespace {

using namespace std::string_literals;

TEST(Prose, DocstringsAndCommentLinesAreEmptiedAndLinesKeepTheirNumbers) {
  EXPECT_EQ(without_prose("# a\n'''b\nc'''\ndef f():\n    # d\n    r\"e\\\"\"  \n\n    g()\n"),
            "\n''\n\ndef f():\n\n    ''\n\n    g()\n");
}

TEST(Prose, AStringThatIsUsedStays) {
  for (const char* source : {"a = (\n'b'\n)\n", "a = \\\n'b'\n", "'a'.join(b)\n", "'a' \\\n.upper()\n",
                             "f'{a()}'\n", "'a'; b()\n", "a = '''\n# b\n'c'\n'''\n", "if a:\n \\\n b\n"}) {
    EXPECT_EQ(without_prose(source), source);
  }
}

TEST(Prose, TheEncodingIsAppliedBeforeItsCommentGoes) {
  EXPECT_EQ(without_prose("# coding: latin-1\r\na = '\xe9'\r\n"), "\na = '\xc3\xa9'\n");
}

TEST(Prose, AnErrorIsLeftForTheParser) {
  EXPECT_EQ(without_prose("# a\n'''b\n# c\n"), "\n'''b\n# c\n");
  EXPECT_EQ(without_prose("# a\0\n"s), "# a\0\n"s);
}

TEST(Prose, WhatWouldBeDecodedTwiceStaysAsItIs) {
  for (const std::string source : {"\xef\xbb\xbf\xef\xbb\xbf", "# coding: latin-1 \\\nx = '\xe9'\n"}) {
    EXPECT_EQ(without_prose(source), source);
  }
}

}  // namespace
}  // namespace elfcheck::python::syntax
