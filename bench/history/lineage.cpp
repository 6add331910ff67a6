#include "history/lineage.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <sstream>

#include "base/errors.hpp"
#include "suite/query.hpp"

namespace peakmark {
namespace {

using Words = std::vector<std::string>;

/// Empty if git fails.
std::string ask_git(Words words, const Words& commits) {
  words.insert(words.begin(), "git");
  words.insert(words.end(), commits.begin(), commits.end());
  try {
    return ask({.command = std::move(words)});
  } catch (const InputError&) {
    return "";
  }
}

Words words_in(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// Anything else that a night file holds must not reach git as an option or a revision.
bool is_hash(const std::string& text) {
  return text.size() >= 40 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

}  // namespace

CommitFacts facts_of_commit(const std::string& commit) {
  CommitFacts facts;
  std::istringstream object(ask_git({"cat-file", "commit"}, {commit}));
  for (std::string line; std::getline(object, line) && !line.empty();) {
    const Words words = words_in(line);
    if (line.starts_with("parent ")) facts.links.emplace(words.back(), commit);
    // It ends in the time and the zone.
    if (line.starts_with("committer ") && words.size() > 2) {
      facts.committed_at = std::strtoll(words[words.size() - 2].c_str(), nullptr, 10);
    }
  }
  return facts;
}

std::set<CommitLink> links_among(const std::set<std::string>& commits) {
  Words known;
  std::ranges::copy_if(commits, std::back_inserter(known), is_hash);
  if (known.size() < 2) return {};
  // With --missing, a partial clone fetches nothing.
  known = words_in(
      ask_git({"rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any"}, known));
  if (known.size() < 2) return {};

  // What all of them descend from cannot tell them apart, and may be a million commits.
  for (const std::string& base : words_in(ask_git({"merge-base", "--octopus"}, known))) {
    known.push_back("^" + base);
  }
  std::istringstream graph(ask_git({"rev-list", "--topo-order", "--reverse", "--parents"}, known));
  std::set<CommitLink> links;
  std::map<std::string, std::set<std::string>> nearest_ancestors;
  for (std::string line; std::getline(graph, line);) {
    const Words words = words_in(line);
    std::set<std::string>& nearest = nearest_ancestors[words.at(0)];
    for (auto parent = words.begin() + 1; parent != words.end(); ++parent) {
      const std::set<std::string>& found =
          commits.contains(*parent) ? std::set{*parent} : nearest_ancestors[*parent];
      nearest.insert(found.begin(), found.end());
    }
    if (!commits.contains(words[0])) continue;
    for (const std::string& ancestor : nearest) links.emplace(ancestor, words[0]);
  }
  return links;
}

}  // namespace peakmark
