#include "api/open_target.hpp"

#include "target/open_subject.hpp"

namespace elfcheck::api {

Question::Question(const target::Opened& opened, Options given, std::shared_ptr<const Question> asked_before)
    : earlier(std::move(asked_before)),
      options(std::move(given)),
      control(options),
      subject(target::choose_targets(opened, options, control)),
      facts(facts::gather(subject, options, control, earlier ? &earlier->facts : nullptr)) {}

std::shared_ptr<const Question> OpenTarget::first() const {
  const std::lock_guard lock(mutex_);
  return first_ || !original_ ? first_ : original_->first();
}

std::shared_ptr<const Question> OpenTarget::prepare(const Options& options) const {
  auto question = std::make_shared<const Question>(opened_, options, first());
  const std::lock_guard lock(mutex_);
  first_ = first_ ? first_ : question;
  return question;
}

const Question& OpenTarget::for_files(const Options& options) const {
  std::unique_lock lock(mutex_);
  if (!for_files_) {
    lock.unlock();
    Options plain = options;
    plain.stop = {};
    plain.progress = nullptr;
    // With a dlopen step to make, no default target is looked for.
    if (opened_.paths.empty() && plain.imports.empty() && opened_.system.command.empty()) {
      plain.dlopen.resize(1);
    }
    std::shared_ptr<const Question> question = prepare(plain);
    lock.lock();
    for_files_ = for_files_ ? for_files_ : std::move(question);
  }
  return *for_files_;
}

}  // namespace elfcheck::api
