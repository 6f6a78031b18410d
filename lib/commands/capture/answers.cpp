#include "capture/answers.hpp"

#include "capture/likely_questions.hpp"
#include "check/check.hpp"
#include "support/failure.hpp"

namespace elfcheck::capture {
namespace {

using target::Question;

/// Gives the message of a refusal, which is an answer too.
template <typename Work>
std::optional<std::string> refusal_of(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Failure& failure) {
    return failure.what();
  } catch (const Unanswerable& lack) {
    return lack.what();
  }
}

Options options_for(Question question, Options options) {
  options.ignore.clear();
  options.find_fixes = true;
  if (question != target::question_in(options)) {
    options.dlopen.clear();
    options.imports.clear();
    if (question == Question::imports) {
      options.imports = {"any"};
    }
  }
  return options;
}

std::string report_on(Facts facts, const Inquiry& inquiry) {
  facts.imports = inquiry.imports;
  std::string text;
  return refusal_of([&] {
           text = render(commands::check(facts), {.format = Style::Format::json, .view = Style::View::tree});
         })
      .value_or(text);
}

}  // namespace

Subject started(const target::RecordedTarget& recorded, Question question) {
  Subject subject = recorded.subjects.at(question);
  if (!recorded.is_format_1) {
    target::apply_start(subject, recorded.options);
  }
  return subject;
}

std::vector<Inquiry> inquiries_of(const target::RecordedTarget& recorded, const Facts& first) {
  const Question own = target::question_in(recorded.options);
  std::vector<Inquiry> inquiries{{own, recorded.options.imports}};
  if (own == Question::imports && recorded.subjects.contains(Question::plain)) {
    inquiries.push_back({Question::plain});
  }
  if (recorded.subjects.contains(Question::imports)) {
    // A target that refuses this has no imports to answer for.
    refusal_of([&] {
      const Subject subject = started(recorded, Question::imports);
      const Options options = options_for(Question::imports, recorded.options);
      for (const std::string& module :
           modules_to_import(facts::gather(subject, options, first.control, &first))) {
        inquiries.push_back({Question::imports, {module}});
      }
    });
  }
  return inquiries;
}

std::vector<std::string> answers_to(const std::vector<Inquiry>& inquiries,
                                    const target::RecordedTarget& recorded, const Facts& first) {
  std::vector<std::string> answers(inquiries.size());
  for (const auto& entry : recorded.subjects) {
    const Question question = entry.first;
    std::vector<std::size_t> asked;
    for (std::size_t i = 0; i < inquiries.size(); ++i) {
      if (inquiries[i].question == question) {
        asked.push_back(i);
      }
    }
    if (asked.empty()) {
      continue;
    }
    const std::optional<std::string> refusal = refusal_of([&] {
      const Subject subject = started(recorded, question);
      const Options options = options_for(question, recorded.options);
      const Facts facts = facts::gather(subject, options, first.control, &first);
      first.control.for_each(
          asked.size(), [&](std::size_t i) { answers[asked[i]] = report_on(facts, inquiries[asked[i]]); });
    });
    if (refusal) {
      std::ranges::for_each(asked, [&](std::size_t i) { answers[i] = *refusal; });
    }
  }
  return answers;
}

}  // namespace elfcheck::capture
