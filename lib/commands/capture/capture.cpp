// The target is recorded once as it is. If that meets private text, the pieces of it that the reports need
// are sought, and the target is recorded again with only those. So nothing of the rest can reach the
// snapshot, not even as a path that the source looks up.
#include "capture/capture.hpp"

#include <algorithm>
#include <mutex>

#include "capture/answers.hpp"
#include "capture/likely_questions.hpp"
#include "capture/needed_pieces.hpp"
#include "check/check.hpp"
#include "support/failure.hpp"
#include "target/open_subject.hpp"
#include "target/snapshot_subject.hpp"

namespace elfcheck::capture {
namespace {

using target::Question;
using target::RecordedTarget;

/// Without a Python of its own, a question falls to the one on PATH, whose source is no part of this bug
/// report.
bool stays_within(const Subject& other, const Subject& own) {
  return own.place != Subject::Place::host || std::ranges::all_of(other.targets, [&](const Target& each) {
           return std::ranges::count(own.targets, each.path, &Target::path) != 0;
         });
}

/// Nothing if the target refuses that kind of question.
std::optional<Subject> subject_for(Question question, const target::Opened& opened, Options options,
                                   const Control& control) {
  options.imports.clear();
  options.dlopen.clear();
  if (question == Question::imports) {
    options.imports = {"any"};
  } else if (question == Question::dlopen) {
    options.dlopen.emplace_back();
  }
  try {
    return target::choose_targets_at_rest(opened, options, control);
  } catch (const Failure&) {
    return std::nullopt;
  } catch (const Unanswerable&) {
    return std::nullopt;
  }
}

/// The subject that each kind of question would choose, all over the same files.
RecordedTarget subjects_of(const target::Opened& opened, Options options, const Control& control) {
  const Subject own = target::choose_targets_at_rest(opened, options, control);
  RecordedTarget recorded{
      .subjects = {{target::question_in(options), own}},
      .options = options,
      .is_format_1 = opened.snapshot && opened.snapshot->is_format_1,
      .is_from_earlier_release = opened.snapshot && opened.snapshot->is_from_earlier_release,
      .has_cut_source = opened.snapshot && opened.snapshot->has_cut_source};
  for (const Question question : {Question::plain, Question::imports, Question::dlopen}) {
    if (recorded.subjects.contains(question)) {
      continue;
    }
    if (std::optional<Subject> chosen = subject_for(question, opened, options, control);
        chosen && stays_within(*chosen, own)) {
      chosen->files = own.files;
      recorded.subjects.emplace(question, *std::move(chosen));
    }
  }
  return recorded;
}

/// One run of the likely questions over a recorder. It refers to its own members, so it stays where it is
/// made.
class Recording {
 public:
  Recording(const RecordedTarget& target, const Control& control)
      : recorder_(std::make_shared<snapshots::Recorder>(target.subjects.begin()->second.files)),
        target_(watched(target)),
        subject_(started(target_, target::question_in(target_.options))),
        facts_(facts::gather(subject_, target_.options, control)),
        report_(commands::check(facts_)) {
    ask_likely_questions(target_, facts_);
  }

  const snapshots::Recorder& recorder() const { return *recorder_; }
  const RecordedTarget& target() const { return target_; }
  const Facts& facts() const { return facts_; }
  const Report& report() const { return report_; }

  snapshots::Snapshot finish() const {
    snapshots::Snapshot snapshot = recorder_->finish();
    snapshot.format = target_.is_format_1 ? 1 : snapshots::kCurrentFormat;
    snapshot.settings = target::settings_of(target_, layers_);
    return snapshot;
  }

 private:
  RecordedTarget watched(RecordedTarget target) {
    const auto coverage = std::make_shared<python::Coverage>();
    for (auto& [question, subject] : target.subjects) {
      subject.files = recorder_;
      subject.coverage = coverage;
      if (subject.layer_of) {
        subject.layer_of = [this, layer_of = subject.layer_of](const std::string& path) {
          std::optional<LayerChange> change = layer_of(path);
          if (change) {
            const std::lock_guard lock(mutex_);
            layers_.try_emplace(path, *change);
          }
          return change;
        };
      }
    }
    return target;
  }

  std::mutex mutex_;
  std::map<std::string, LayerChange> layers_;
  std::shared_ptr<snapshots::Recorder> recorder_;
  RecordedTarget target_;
  Subject subject_;
  Facts facts_;
  Report report_;
};

/// A trial takes time by the amount of source. A count, unlike a time, gives the same snapshot on every
/// machine.
std::size_t affordable_trials(const snapshots::Recorder& recorder) {
  constexpr std::size_t kBytesInAllTrials = std::size_t{150} << 20;
  constexpr std::size_t kLeastTrials = 16;
  constexpr std::size_t kMostTrials = 500;
  std::size_t bytes = 1;
  for (const snapshots::Recorder::TakenExcerpt& taken : recorder.excerpts()) {
    if (taken.kind == python::kSourceKind) {
      bytes += taken.text.size();
    }
  }
  return std::clamp(kBytesInAllTrials / bytes, kLeastTrials, kMostTrials);
}

struct Choice {
  Selection selection;
  bool replays_the_same = true;
};

Choice choose_pieces(const RecordedTarget& target, const Recording& whole, PrivateText& text) {
  const Facts& first = whole.facts();
  const std::vector<Inquiry> all = inquiries_of(whole.target(), first);
  const std::vector<std::string> live = answers_to(all, whole.target(), first);
  text.learn_from(live);

  // Most inquiries owe nothing to private text, and need not be repeated in each trial.
  const std::vector<std::string> without_any = answers_to(all, text.apply(target, {}), first);
  std::vector<Inquiry> affected;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (without_any[i] != live[i]) {
      affected.push_back(all[i]);
    }
  }
  if (affected.empty()) {
    return {};
  }
  const auto answers_with = [&](const Selection& selection) {
    return answers_to(affected, text.apply(target, selection), first);
  };
  // If even all the pieces do not give the live reports, the search would otherwise keep them all.
  const std::vector<std::string> best = answers_with(kAllPieces);
  Selection needed =
      needed_pieces(text, affordable_trials(whole.recorder()), [&](const Selection& selection) {
        first.control.checkpoint();
        return answers_with(selection) == best;
      });
  const bool is_same = answers_to({all[0]}, text.apply(target, needed), first)[0] == live[0];
  return {std::move(needed), is_same};
}

}  // namespace

Capture capture(const target::Opened& opened, Options options, const Control& control) {
  const RecordedTarget target = subjects_of(opened, std::move(options), control);
  auto whole = std::make_unique<const Recording>(target, control);
  Report report = whole->report();

  std::optional<OwnFiles> own_files;
  if (!target.options.with_own_source) {
    const Subject& subject = target.subjects.begin()->second;
    own_files.emplace(whole->facts(), fs::View(subject.files, subject.working_directory));
  }
  PrivateText text(whole->target(), whole->recorder(), own_files ? &*own_files : nullptr);
  if (text.empty()) {
    return {whole->finish(), std::move(report)};
  }
  const Choice choice = choose_pieces(target, *whole, text);
  whole.reset();
  RecordedTarget cut = text.apply(target, choice.selection);
  cut.has_cut_source = cut.has_cut_source || text.cuts_source(choice.selection);
  return {Recording(cut, control).finish(), std::move(report), choice.replays_the_same};
}

}  // namespace elfcheck::capture
