#include "elf/dlopen_notes.hpp"

#include <nlohmann/json.hpp>

namespace elfcheck::elf {
namespace {

constexpr std::uint32_t kDlopenNote = 0x407c0c0a;

std::string text_at(const nlohmann::json& entry, const char* key) {
  const auto found = entry.find(key);
  return found != entry.end() && found->is_string() ? found->get<std::string>() : "";
}

DlopenNote read_entry(const nlohmann::json& entry) {
  DlopenNote note{.feature = text_at(entry, "feature"), .description = text_at(entry, "description")};
  if (const auto names = entry.find("soname"); names != entry.end() && names->is_array()) {
    for (const nlohmann::json& name : *names) {
      if (name.is_string() && !name.get_ref<const std::string&>().empty()) {
        note.sonames.push_back(name.get<std::string>());
      }
    }
  }
  if (const std::string priority = text_at(entry, "priority"); priority == "required") {
    note.priority = DlopenNote::Priority::required;
  } else if (priority == "suggested") {
    note.priority = DlopenNote::Priority::suggested;
  }
  return note;
}

}  // namespace

std::vector<DlopenNote> dlopen_notes(const Outline& file) {
  std::vector<DlopenNote> notes;
  for (const Note& raw : file.notes) {
    if (raw.type != kDlopenNote || raw.owner != "FDO") {
      continue;
    }
    const auto entries = nlohmann::json::parse(raw.description.c_str(), nullptr, /*allow_exceptions=*/false);
    if (!entries.is_array()) {
      continue;
    }
    for (const nlohmann::json& entry : entries) {
      if (DlopenNote note = read_entry(entry); !note.sonames.empty()) {
        notes.push_back(std::move(note));
      }
    }
  }
  return notes;
}

}  // namespace elfcheck::elf
