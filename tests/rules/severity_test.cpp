#include "rules/severity.hpp"

#include <gtest/gtest.h>

namespace elfcheck::rules {
namespace {

const gaps::Gap kGap{gaps::Reason::computed_library, "/site/a.py", 3};

Severity of_missing_library(const Evidence& evidence) {
  return severity_of(Code::library_not_found, evidence);
}

TEST(Severity, AFailureIsAsSevereAsItIsSure) {
  EXPECT_EQ(of_missing_library({.reach = Reach::certain}), Severity::error);
  EXPECT_EQ(of_missing_library({.reach = Reach::conditional}), Severity::warning);
  EXPECT_EQ(of_missing_library({.reach = Reach::optional}), Severity::note);
}

TEST(Severity, WhatDoesNotStopAProcessIsNoError) {
  EXPECT_EQ(of_missing_library({Effect::may_misbehave}), Severity::warning);
  EXPECT_EQ(of_missing_library({Effect::none}), Severity::note);
}

TEST(Severity, ACodeHasItsUsualEffectUnlessTheRuleKnowsBetter) {
  EXPECT_EQ(severity_of(Code::stub_driver, {}), Severity::warning);
  EXPECT_EQ(severity_of(Code::stub_driver, {Effect::stops}), Severity::error);
}

TEST(Severity, AGuessOrAGapLowersByOneStep) {
  EXPECT_EQ(of_missing_library({.guess = Guess::host}), Severity::warning);
  EXPECT_EQ(of_missing_library({.gap = kGap}), Severity::warning);
  EXPECT_EQ(of_missing_library({.guess = Guess::preload, .gap = kGap}), Severity::warning);
  EXPECT_EQ(of_missing_library({.reach = Reach::conditional, .gap = kGap}), Severity::note);
  EXPECT_EQ(of_missing_library({.reach = Reach::optional, .gap = kGap}), Severity::note);
}

}  // namespace
}  // namespace elfcheck::rules
