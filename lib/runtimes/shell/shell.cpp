// The flow of control. A condition that cannot be told has both its branches run, in doubt.
#include "shell/shell.hpp"

#include <algorithm>
#include <utility>

#include "fs/path.hpp"

namespace elfcheck::shell {
namespace {

constexpr std::size_t kMaxFileSize = std::size_t{256} << 10;
// In bytes handled. A step counts for some, as a loop may handle none.
constexpr std::size_t kMaxWork = std::size_t{16} << 20;
constexpr std::size_t kStepCost = 100;
constexpr int kMaxDepth = 200;
// The kernel's limit on one variable.
constexpr std::size_t kMaxValueSize = std::size_t{128} << 10;

}  // namespace

Shell::Shell(const fs::View& view, const Context& context, std::string name, Words arguments)
    : view_(view),
      values_(context.variables),
      directory_(context.directory),
      user_(context.user),
      name_(std::move(name)),
      file_(name_),
      arguments_(std::move(arguments)) {
  for (const std::string& uncertain : context.uncertain) {
    values_[uncertain] += std::string(values_[uncertain].empty() ? "" : ":") + kUnknown;
  }
  for (const auto& variable : values_) {
    exported_.insert(variable.first);
  }
}

bool Shell::spend(std::size_t bytes) {
  spent_ += bytes + kStepCost;
  const bool is_allowed = spent_ < kMaxWork && depth_ < kMaxDepth;
  if (!is_allowed) {
    give_up(gaps::Reason::script_limit);
  }
  return is_allowed;
}

void Shell::give_up(gaps::Reason reason) {
  // After a limit nothing more is followed, so only the first place tells anything.
  const bool is_past_limit = std::ranges::any_of(gaps_, &gaps::Gap::cuts_short);
  if (is_past_limit) {
    return;
  }
  add_once(
      gaps_,
      gaps::Gap{.reason = reason, .file = script_path_, .cuts_short = reason == gaps::Reason::script_limit});
}

bool Shell::spend_on_variables() {
  std::size_t size = 0;
  std::ranges::for_each(
      values_, [&](const auto& each) { size += each.first.size() + each.second.size() + kStepCost; });
  return spend(size / 8);
}

std::string Shell::path_of(const std::string& name) const { return fs::join_path(directory_, name); }

void Shell::run(std::string_view script) {
  const std::optional<Node> all = spend(script.size() * 8) ? parse(script) : std::nullopt;
  if (all) {
    run(*all);
  } else {
    give_up(gaps::Reason::unreadable_script);
  }
}

void Shell::source(const std::string& path) {
  const auto text = view_.read(path_of(path), kMaxFileSize);
  if (!is_known(path)) {
    give_up(gaps::Reason::unfollowed_command);
    return;
  }
  const std::string outer_path = std::exchange(script_path_, view_.tidy(path_of(path)));
  if (!text && view_.exists(path_of(path))) {
    give_up(gaps::Reason::unreadable_script);
  }
  const std::string outer = std::exchange(file_, path);
  const bool may_have_returned = may_have_returned_;
  run(text ? *text : "");
  flow_ = flow_ == Flow::returned ? Flow::goes_on : flow_;
  may_have_returned_ = may_have_returned;
  file_ = outer;
  script_path_ = outer_path;
}

Shell::Truth Shell::call(const Node& body, const Words& arguments) {
  Words outer = std::exchange(arguments_, arguments);
  const bool may_have_returned = may_have_returned_;
  const Truth status = run(body);
  const bool has_returned = flow_ == Flow::returned || may_have_returned_ != may_have_returned;
  flow_ = flow_ == Flow::returned ? Flow::goes_on : flow_;
  may_have_returned_ = may_have_returned;
  arguments_ = std::move(outer);
  return has_returned && conditions_ > 0 ? Truth::unknown : status;
}

Context Shell::context() const {
  Context context{.directory = directory_, .user = user_};
  for (const auto& [name, value] : values_) {
    if (!exported_.contains(name)) {
      continue;
    }
    Words known;
    for (const std::string_view entry : split(value, ":")) {
      if (is_known(entry)) {
        known.emplace_back(entry);
      }
    }
    if (!is_known(value)) {
      context.uncertain.push_back(name);
    }
    if (is_known(value) || !known.empty()) {
      context.variables[name] = join(known, ":");
    }
  }
  return context;
}

void Shell::assign(const std::string& name, std::optional<std::string> value) {
  if (value && value->size() > kMaxValueSize) {
    value = std::string(1, kUnknown);
  }
  if (const std::optional<std::string> old = look_up(name);
      (doubts_ > 0 || may_have_returned_) && value != old) {
    // A search path that may have grown keeps what it may have gained, so that nothing is missed by a guess.
    const bool extends = value && name.ends_with("PATH") && contains(*value, old.value_or(""));
    const std::string kept = extends ? *value : old.value_or("");
    value = kept + (kept.empty() ? "" : ":") + kUnknown;
  }
  if (value) {
    values_[name] = *std::move(value);
  } else {
    values_.erase(name);
    exported_.erase(name);
  }
}

Shell::Truth Shell::run_if(Truth condition, const Node& node) {
  if (condition == Truth::no) {
    return Truth::yes;
  }
  const int doubt = condition == Truth::unknown ? 1 : 0;
  doubts_ += doubt;
  const Truth status = run(node);
  doubts_ -= doubt;
  return status;
}

void Shell::doubt_changes_since(const Variables& before) {
  const Variables after = std::exchange(values_, before);
  ++doubts_;
  for (const auto& [name, value] : after) {
    assign(name, value);
  }
  for (const auto& variable : before) {
    if (!after.contains(variable.first)) {
      assign(variable.first, std::nullopt);
      exported_.insert(variable.first);
    }
  }
  --doubts_;
}

/// What follows a program that fails may set variables, but is not what the script is there to start.
void Shell::run_fallback(const Node& node) {
  const std::size_t count = commands_.size();
  const bool may_have_changed_files = may_have_changed_files_;
  run_if(Truth::unknown, node);
  commands_.resize(count);
  may_have_changed_files_ = may_have_changed_files;
}

Shell::Truth Shell::run_chain(const Node& node) {
  Truth status = run(node.parts[0]);
  // A later link runs only if the program did succeed. Once the chain has ended, nothing shows that it did.
  std::optional<Variables> before_presuming;
  for (std::size_t i = 1; i < node.parts.size(); ++i) {
    if (node.words[i - 1] == "&&") {
      if (status == Truth::presumed && !before_presuming && spend_on_variables()) {
        before_presuming = values_;
      }
      status = std::min(status, run_if(status, node.parts[i]));
    } else if (status == Truth::presumed) {
      run_fallback(node.parts[i]);
    } else if (status != Truth::yes) {
      status = std::max(status, run_if(status == Truth::no ? Truth::yes : status, node.parts[i]));
    }
  }
  if (before_presuming) {
    doubt_changes_since(*before_presuming);
  }
  return status;
}

void Shell::run_choice(const Node& node) {
  Truth reached = Truth::yes;
  for (std::size_t i = 0; i < node.parts.size() && reached != Truth::no; i += 2) {
    if (i + 1 == node.parts.size()) {
      run_if(reached, node.parts[i]);
      return;
    }
    ++conditions_;
    const Truth condition = run_if(reached, node.parts[i]);
    --conditions_;
    run_if(std::min(reached, condition), node.parts[i + 1]);
    reached = condition == Truth::yes ? Truth::no : condition == Truth::no ? reached : condition;
  }
}

void Shell::run_cases(const Node& node) {
  const std::string value = expand_whole(node.words[0]);
  Truth reached = Truth::yes;
  for (const Node& branch : node.parts) {
    Truth matches = Truth::no;
    for (const std::string& pattern : branch.words) {
      const Words comparison{value, "==", expand_whole(pattern)};
      matches = std::max(matches, test(comparison, true));
    }
    run_if(std::min(reached, matches), branch);
    reached = matches == Truth::yes ? Truth::no : std::min(reached, matches == Truth::no ? reached : matches);
  }
}

Shell::Truth Shell::run_apart(const Node& node) {
  if (!spend_on_variables()) {
    return Truth::unknown;
  }
  auto outer = std::tuple(values_, exported_, directory_, arguments_, flow_, std::exchange(doubts_, 0));
  ++subshells_;
  Truth status = Truth::yes;
  std::ranges::for_each(node.parts, [&](const Node& part) { status = run(part); });
  --subshells_;
  std::tie(values_, exported_, directory_, arguments_, flow_, doubts_) = std::move(outer);
  return status;
}

Shell::Truth Shell::run(const Node& node) {
  if (flow_ != Flow::goes_on || !spend(0)) {
    return Truth::unknown;
  }
  ++depth_;
  Truth status = conditions_ > 0 ? Truth::unknown : Truth::yes;
  switch (node.kind) {
    case Node::Kind::simple:
      status = run_simple(node.words);
      break;
    case Node::Kind::list:
      std::ranges::for_each(node.parts, [&](const Node& part) { status = run(part); });
      break;
    case Node::Kind::chain:
      status = run_chain(node);
      break;
    case Node::Kind::subshell:
      status = run_apart(node);
      break;
    case Node::Kind::negation:
      status = run(node.parts[0]);
      status = status == Truth::yes ? Truth::no : status == Truth::no ? Truth::yes : Truth::unknown;
      break;
    case Node::Kind::choice:
      run_choice(node);
      break;
    case Node::Kind::for_each:
      for (std::string& value : expand({node.words.begin() + 1, node.words.end()})) {
        const bool is_certain = is_known(value);
        values_[node.words[0]] = std::move(value);
        run_if(is_certain ? Truth::yes : Truth::unknown, node.parts[0]);
      }
      break;
    case Node::Kind::loop:
      run_if(Truth::unknown, node.parts[0]);
      break;
    case Node::Kind::cases:
      run_cases(node);
      break;
    case Node::Kind::function:
      functions_[node.words[0]] = std::make_shared<Node>(node.parts[0]);
      break;
  }
  --depth_;
  return status;
}

}  // namespace elfcheck::shell
