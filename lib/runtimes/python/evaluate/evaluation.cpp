#include "python/evaluate/evaluation.hpp"

#include <exception>
#include <functional>
#include <variant>

#include "python/evaluate/interpreter.hpp"

namespace elfcheck::python {

struct Transcript {
  /// Two exceptions are never equal.
  using Reply = std::variant<std::monostate, bool, FailureId, Answer, std::string, std::optional<std::string>,
                             std::vector<std::string>, std::exception_ptr>;
  using Question = std::function<Reply(Host& host)>;

  struct Exchange {
    std::shared_ptr<const Question> question;
    Reply reply;
  };

  enum class Verb { import, import_if_there, run_script, run_main_module, has_imported };

  struct Outcome {
    ImportResult result;
    bool has_imported = false;
    std::uint64_t steps = 0;
  };

  struct Command {
    Verb verb = Verb::import;
    std::string subject;
    /// The number of exchanges so far when it ended.
    std::size_t end = 0;
    Outcome outcome;
  };

  std::vector<Exchange> exchanges;
  std::vector<Command> commands;
};

namespace {

using Reply = Transcript::Reply;
using Verb = Transcript::Verb;

// For one subject: the first, which every trial of a fix starts from, and the latest ones.
constexpr std::size_t kMaxTranscripts = 4;

Reply reply_to(const Transcript::Question& question, Host& host) {
  try {
    return question(host);
  } catch (...) {
    return std::current_exception();
  }
}

/// Gives the replies that the transcript holds already, and then those of the real host, which it adds.
class RecordingHost final : public Host {
 public:
  RecordingHost(Host& real, std::vector<Transcript::Exchange>& exchanges)
      : real_(real), exchanges_(exchanges) {}

  std::vector<std::string> look(Look what, const std::string& path) override {
    return ask([=](Host& host) { return host.look(what, path); });
  }
  std::optional<std::string> variable(const std::string& name) override {
    return ask([=](Host& host) { return host.variable(name); });
  }
  void set_variable(const std::string& name, const std::string& value) override {
    tell([=](Host& host) { host.set_variable(name, value); });
  }
  std::string mapped_files() override {
    return ask([](Host& host) { return host.mapped_files(); });
  }
  Answer open(const Load& load, const Site& site) override {
    return ask([=](Host& host) { return host.open(load, site); });
  }
  Answer find_symbol(Handle library, const std::string& name, const Site& site) override {
    return ask([=](Host& host) { return host.find_symbol(library, name, site); });
  }
  Answer find_library(const std::string& name, const std::string& library_path, const Site& site) override {
    return ask([=](Host& host) { return host.find_library(name, library_path, site); });
  }
  std::vector<std::string> files_needed_by(Handle library) override {
    return ask([=](Host& host) { return host.files_needed_by(library); });
  }
  FailureId miss_module(const std::string& name, const std::string& file, const Site& site) override {
    return ask([=](Host& host) { return host.miss_module(name, file, site); });
  }
  FailureId note_link_error(LinkError error) override {
    return ask([error = std::move(error)](Host& host) { return host.note_link_error(error); });
  }
  Answer begin_package(const std::string& name, const Site& site) override {
    return ask([=](Host& host) { return host.begin_package(name, site); });
  }
  Answer end_package(const std::string& name, const Site& site) override {
    return ask([=](Host& host) { return host.end_package(name, site); });
  }
  bool lists_modules() override {
    return ask([](Host& host) { return host.lists_modules(); });
  }
  void note_module(const std::string& file, bool is_certain) override {
    tell([=](Host& host) { host.note_module(file, is_certain); });
  }
  void give_up(gaps::Gap gap) override {
    tell([gap = std::move(gap)](Host& host) { host.give_up(gap); });
  }

 private:
  template <typename Question>
  std::invoke_result_t<Question, Host&> ask(Question question) {
    if (next_ == exchanges_.size()) {
      auto kept = std::make_shared<const Transcript::Question>(std::move(question));
      Reply reply = reply_to(*kept, real_);
      exchanges_.push_back({std::move(kept), std::move(reply)});
    }
    const Reply& reply = exchanges_[next_++].reply;
    if (const auto* exception = std::get_if<std::exception_ptr>(&reply)) {
      std::rethrow_exception(*exception);
    }
    return std::get<std::invoke_result_t<Question, Host&>>(reply);
  }

  template <typename News>
  void tell(News news) {
    ask([news = std::move(news)](Host& host) {
      news(host);
      return std::monostate();
    });
  }

  Host& real_;
  std::vector<Transcript::Exchange>& exchanges_;
  std::size_t next_ = 0;
};

Transcript::Outcome outcome_of(const Transcript::Command& command, Interpreter& python) {
  Transcript::Outcome outcome;
  switch (command.verb) {
    case Verb::import:
      outcome.result = python.import(command.subject);
      break;
    case Verb::import_if_there:
      outcome.result = python.import_if_there(command.subject);
      break;
    case Verb::run_script:
      outcome.result = python.run_script(command.subject);
      break;
    case Verb::run_main_module:
      outcome.result = python.run_main_module(command.subject);
      break;
    case Verb::has_imported:
      outcome.has_imported = python.has_imported(command.subject);
      break;
  }
  outcome.steps = python.budget().steps();
  return outcome;
}

}  // namespace

Transcripts::List Transcripts::starting_with(const std::string& subject) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_subject_.find(subject);
  return found == by_subject_.end() ? List() : found->second;
}

void Transcripts::add(const std::string& subject, std::shared_ptr<const Transcript> transcript) const {
  const std::lock_guard lock(mutex_);
  List& list = by_subject_[subject];
  if (list.size() == kMaxTranscripts) {
    list.erase(list.end() - 2);
  }
  list.insert(list.begin(), std::move(transcript));
}

class Evaluation::State {
 public:
  State(const Modules& modules, const Transcripts& transcripts, Host& host)
      : modules_(modules), transcripts_(transcripts), host_(host), recorder_(host, own_->exchanges) {}

  const Transcript::Outcome& carry_out(Verb verb, const std::string& subject) {
    // A snapshot is made from what the source reads and runs.
    if (own_->commands.empty() && modules_.coverage() == nullptr) {
      alike_ = transcripts_.starting_with(subject);
    }
    own_->commands.push_back({verb, subject});
    is_whole_ = false;
    if (python_ || !repeat_last_command()) {
      follow_source();
    }
    is_whole_ = true;
    own_->commands.back().end = own_->exchanges.size();
    return own_->commands.back().outcome;
  }

  std::uint64_t steps() const { return own_->commands.empty() ? 0 : own_->commands.back().outcome.steps; }

  void share() {
    if (python_ && is_whole_) {
      transcripts_.add(own_->commands[0].subject, own_);
    }
  }

 private:
  /// False as soon as no earlier evaluation is alike. The exchanges up to there have been made.
  bool repeat_last_command() {
    const std::size_t number = own_->commands.size() - 1;
    Transcript::Command& command = own_->commands[number];
    std::erase_if(alike_, [&](const auto& other) {
      return other->commands.size() <= number || other->commands[number].verb != command.verb ||
             other->commands[number].subject != command.subject;
    });
    std::vector<Transcript::Exchange>& exchanges = own_->exchanges;
    while (!alike_.empty() && exchanges.size() < alike_[0]->commands[number].end) {
      const auto question = alike_[0]->exchanges[exchanges.size()].question;
      exchanges.push_back({question, reply_to(*question, host_)});
      std::erase_if(alike_, [&](const auto& other) {
        return other->exchanges.at(exchanges.size() - 1).reply != exchanges.back().reply;
      });
    }
    if (!alike_.empty()) {
      command.outcome = alike_[0]->commands[number].outcome;
    }
    return !alike_.empty();
  }

  /// A new interpreter first catches up with the commands that were repeated, which the host does not notice.
  void follow_source() {
    const std::size_t first = python_ ? own_->commands.size() - 1 : 0;
    Interpreter& python = python_ ? *python_ : python_.emplace(modules_, recorder_);
    for (Transcript::Command& command : std::span(own_->commands).subspan(first)) {
      command.outcome = outcome_of(command, python);
    }
  }

  const Modules& modules_;
  const Transcripts& transcripts_;
  Host& host_;
  const std::shared_ptr<Transcript> own_ = std::make_shared<Transcript>();
  /// Those that have had the same commands and replies so far.
  Transcripts::List alike_;
  RecordingHost recorder_;
  std::optional<Interpreter> python_;
  /// No exception has cut the last command short.
  bool is_whole_ = true;
};

Evaluation::Evaluation(const Modules& modules, const Transcripts& transcripts, Host& host)
    : state_(std::make_unique<State>(modules, transcripts, host)) {}

Evaluation::~Evaluation() { state_->share(); }

ImportResult Evaluation::import(const std::string& module) {
  return state_->carry_out(Verb::import, module).result;
}

ImportResult Evaluation::import_if_there(const std::string& module) {
  return state_->carry_out(Verb::import_if_there, module).result;
}

ImportResult Evaluation::run_script(const std::string& path) {
  return state_->carry_out(Verb::run_script, path).result;
}

ImportResult Evaluation::run_main_module(const std::string& module) {
  return state_->carry_out(Verb::run_main_module, module).result;
}

bool Evaluation::has_imported(const std::string& module) {
  return state_->carry_out(Verb::has_imported, module).has_imported;
}

std::uint64_t Evaluation::steps() const { return state_->steps(); }

}  // namespace elfcheck::python
