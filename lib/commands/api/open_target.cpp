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

}  // namespace elfcheck::api
