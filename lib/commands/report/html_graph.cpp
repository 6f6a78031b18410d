// Draws one row for each file, indented under the one that loaded it. Unlike a layered drawing, that stays
// readable with hundreds of libraries. The other edges appear when the pointer is on a row.
#include <fmt/core.h>

#include <algorithm>

#include "fs/path.hpp"
#include "report/formats.hpp"
#include "report/html.hpp"
#include "support/text.hpp"

namespace elfcheck::report {
namespace {

constexpr std::size_t kRowHeight = 22;
constexpr std::size_t kIndentWidth = 22;
constexpr std::size_t kMargin = 70;
constexpr std::size_t kMaxDepth = 16;
// Of the 12-pixel monospace font, in tenths of a pixel and rounded up.
constexpr std::size_t kCharacterWidth = 74;

std::size_t width_of(std::string_view text) { return text.size() * kCharacterWidth / 10; }

struct Point {
  std::size_t x = 0;
  std::size_t y = 0;
};

/// A curve that leaves and enters its rows through the left margin.
std::string arc(const Point& from, const Point& to, const char* style) {
  // One end is folded away.
  if (from.x == 0 || to.x == 0) {
    return {};
  }
  return fmt::format(R"(<path class="{0}" d="M{1} {2}C0 {2} 0 {4} {3} {4}"/>)", style, from.x - 5, from.y,
                     to.x - 5, to.y);
}

class Drawing {
 public:
  Drawing(const Scenario& scenario, std::vector<TreeRow> rows, const std::vector<const Finding*>& findings)
      : scenario_(scenario), findings_(findings), rows_(std::move(rows)), points_(scenario.loaded.size()) {
    for (const Finding* finding : findings) {
      if (finding->severity != Severity::note) {
        on_chain_.insert(finding->chain.begin(), finding->chain.end());
        for (const InvolvedFile& file : finding->files) {
          roles_.try_emplace(file.path, file.role);
        }
      }
    }
    for (const TreeRow& row : rows_) {
      const Point point{kMargin + std::min(row.depth, kMaxDepth) * kIndentWidth, height_ + kRowHeight / 2};
      row_points_.push_back(point);
      height_ += kRowHeight * (1 + (row.file ? scenario.loaded[*row.file].shadowed.size() : 0));
      column_ = std::max(column_, point.x + width_of(name_in(row)) + 30);
      if (row.file) {
        points_[*row.file] = point;
      }
    }
  }

  std::string draw() {
    std::vector<std::vector<const Edge*>> requests(scenario_.loaded.size());
    for (const Edge& edge : scenario_.edges) {
      if (edge.to && edge.from < requests.size() && *edge.to < requests.size()) {
        requests[edge.from].push_back(&edge);
      }
    }
    std::string lines;
    std::string marked_lines;
    std::string rows;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const TreeRow& row = rows_[i];
      const bool is_marked = !row.file || on_chain_.contains(scenario_.loaded[*row.file].path);
      if (row.depth > 0) {
        const Point& parent = points_[row.edge != nullptr ? row.edge->from : 0];
        (is_marked ? marked_lines : lines) +=
            fmt::format(R"(<path class="edge{}{}" d="M{} {}V{}H{}"/>)", is_marked ? " failing" : "",
                        row.edge != nullptr && row.edge->dlopen ? " dlopen" : "", parent.x, parent.y,
                        row_points_[i].y, row_points_[i].x);
      }
      rows += draw_row(row, row_points_[i], is_marked,
                       row.file ? requests[*row.file] : std::vector<const Edge*>());
    }
    return fmt::format(
        R"(<svg role="img" aria-label="Dependency graph" width="{}" height="{}">{}{}{}{}</svg>)", width_ + 20,
        height_, lines, marked_lines, draw_clashes(), rows);
  }

 private:
  std::string name_in(const TreeRow& row) const {
    return row.file ? label_of(scenario_.loaded[*row.file]) : row.edge->name;
  }

  std::string text_at(std::size_t x, std::size_t y, const char* style, const std::string& text) {
    width_ = std::max(width_, x + width_of(text));
    return fmt::format(R"(<text class="{}" x="{}" y="{}">{}</text>)", style, x, y + 4, html_text(text));
  }

  std::string role_of(const std::string& path) const {
    const auto role = roles_.find(path);
    return role == roles_.end() ? std::string() : "  ← " + role->second;
  }

  std::string draw_row(const TreeRow& row, const Point& at, bool is_marked,
                       const std::vector<const Edge*>& requests) {
    const LoadedFile* file = row.file ? &scenario_.loaded[*row.file] : nullptr;
    const bool has_role = file != nullptr && roles_.contains(file->path);
    std::string svg = fmt::format(
        R"(<g class="row{}"><rect y="{}" width="100%" height="{}"/><circle cx="{}" cy="{}" r="4"/>)",
        is_marked || has_role ? " failing" : "", at.y - kRowHeight / 2, kRowHeight, at.x, at.y);
    svg += text_at(at.x + 10, at.y, "name", name_in(row));
    if (file == nullptr) {
      return svg + text_at(column_, at.y, "via", "not loaded") + "</g>";
    }
    const std::size_t folder_column = column_ + width_of("LD_LIBRARY_PATH  ");
    svg +=
        text_at(column_, at.y, "via", file->via) +
        text_at(folder_column, at.y, "folder", std::string(fs::parent_of(file->path)) + role_of(file->path));
    for (const Edge* edge : requests) {
      svg += arc(at, points_[*edge->to], "need");
    }
    svg += "<title>" + html_text(file->path + (file->owner.empty() ? "" : ", from " + file->owner)) +
           "</title></g>";
    std::size_t y = at.y;
    for (const std::string& copy : file->shadowed) {
      y += kRowHeight;
      svg += text_at(column_, y, "shadowed", "shadowed copy") +
             text_at(folder_column, y, "shadowed", std::string(fs::parent_of(copy)) + role_of(copy));
    }
    return svg;
  }

  std::string draw_clashes() const {
    std::string svg;
    for (const Finding* finding : findings_) {
      const auto object = std::ranges::find(scenario_.loaded, finding->object, &LoadedFile::path);
      const auto provider = std::ranges::find(scenario_.loaded, finding->provider, &LoadedFile::path);
      if (!finding->provider.empty() && object != scenario_.loaded.end() &&
          provider != scenario_.loaded.end()) {
        svg += arc(points_[object - scenario_.loaded.begin()], points_[provider - scenario_.loaded.begin()],
                   "clash");
      }
    }
    return svg;
  }

  const Scenario& scenario_;
  const std::vector<const Finding*>& findings_;
  std::vector<TreeRow> rows_;
  std::vector<Point> row_points_;
  std::vector<Point> points_;
  StringSet on_chain_;
  StringMap<std::string> roles_;
  std::size_t width_ = 0;
  std::size_t height_ = 0;
  /// Where the names end.
  std::size_t column_ = 0;
};

}  // namespace

std::string graph_svg(const Scenario& scenario, std::vector<TreeRow> rows,
                      const std::vector<const Finding*>& findings) {
  return Drawing(scenario, std::move(rows), findings).draw();
}

}  // namespace elfcheck::report
