#include "image/build_step.hpp"

#include "fs/path.hpp"
#include "support/text.hpp"

namespace elfcheck::image {
namespace {

constexpr std::size_t kMaxWords = 24;
constexpr std::string_view kLeftOut = "…";

bool is_among(std::string_view word, std::string_view words) {
  return contains(words, " " + std::string(word) + " ");
}

bool is_instruction(std::string_view word) { return is_among(word, " RUN COPY ADD WORKDIR "); }

bool is_known_program(std::string_view word) {
  return is_among(
      word,
      " apk apt apt-get cargo chmod chown cmake conda cp curl dnf dpkg gcc g++ gem git go ldconfig ln "
      "make mamba meson microdnf micromamba mkdir mv ninja npm patchelf pdm pip pip3 pipx pixi pnpm "
      "poetry python python3 rm rpm sed strip tar unzip uv wget yarn yum zypper ");
}

bool is_known_subcommand(std::string_view word) {
  return is_among(
      word,
      " -m -r -rf add autoremove build ci clean clone create del env install pip purge remove sync "
      "uninstall update upgrade venv ");
}

/// The finding shows the path anyway.
bool names_part_of(std::string_view word, std::string_view path) {
  const std::string_view name = trim(word, "/");
  return word == "." || word == "/" || contains(std::string(path) + "/", "/" + std::string(name) + "/");
}

class Outline {
 public:
  explicit Outline(std::string_view path) : path_(path) {}

  void add(std::string_view word) {
    const std::string_view program = fs::name_of(word);
    if (words_.empty() && is_instruction(word)) {
      words_.emplace_back(word);
      return;
    }
    if (word == "&&" || word == ";") {
      is_in_command_ = false;
      follows_program_ = false;
    } else if (!is_in_command_ && !copies_files() && is_known_program(program)) {
      start_command(program);
    } else if (follows_program_ && is_known_subcommand(word)) {
      words_.emplace_back(word);
    } else if (is_in_command_ || copies_files()) {
      add_argument(word);
    }
  }

  std::string text() && {
    if (words_.size() > kMaxWords) {
      words_.resize(kMaxWords);
      add_argument(kLeftOut);
    }
    return join(words_, " ");
  }

 private:
  bool copies_files() const { return !words_.empty() && words_[0] != "RUN"; }

  void start_command(std::string_view program) {
    if (words_.empty()) {
      // Docker's older builder writes no instruction before a command.
      words_.emplace_back("RUN");
    } else if (words_.size() > 1) {
      words_.emplace_back("&&");
    }
    words_.emplace_back(program);
    is_in_command_ = true;
    follows_program_ = true;
  }

  void add_argument(std::string_view word) {
    follows_program_ = follows_program_ && (word.starts_with('-') || word == kLeftOut);
    if (names_part_of(word, path_)) {
      words_.emplace_back(word);
    } else if (words_.back() != kLeftOut) {
      words_.emplace_back(kLeftOut);
    }
  }

  std::string_view path_;
  std::vector<std::string> words_;
  bool is_in_command_ = false;
  /// Only options and subcommands have come since the program's name.
  bool follows_program_ = false;
};

}  // namespace

std::string outline_of_step(std::string_view created_by, std::string_view path) {
  Outline outline(path);
  const std::string spaced = replace_all(replace_all(created_by, "# buildkit", ""), ";", " ; ");
  for (const std::string_view word : split(spaced, " \t\r\n")) {
    if (!word.empty()) {
      outline.add(word);
    }
  }
  return std::move(outline).text();
}

}  // namespace elfcheck::image
