#include "history/git.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <sstream>

#include "base/errors.hpp"
#include "base/interrupts.hpp"
#include "suite/query.hpp"

namespace peakmark {
namespace {

using Words = std::vector<std::string>;

/// Empty if git fails.
std::string ask_git(Words words, const Words& commits) {
  words.insert(words.end(), commits.begin(), commits.end());
  try {
    return run_git(words);
  } catch (const InputError&) {
    return "";
  }
}

/// Anything else that a night file holds must not reach git as an option or a revision.
bool is_hash(const std::string& text) {
  return text.size() >= 40 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

std::set<CommitLink> links_with(const Track& track, std::set<std::string> commits) {
  for (const Night& night : track.nights) {
    if (night.first().git) commits.insert(night.first().git->commit);
  }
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
    for (const std::string& ancestor : nearest) links.insert({ancestor, words[0]});
  }
  return links;
}

}  // namespace

std::string run_git(const Words& arguments, const std::filesystem::path& folder) {
  constexpr double kLargeCheckoutSeconds = 3600;
  Query query{.command = {"git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"},
              .directory = folder,
              .timeout_seconds = kLargeCheckoutSeconds};
  query.command.insert(query.command.end(), arguments.begin(), arguments.end());
  try {
    std::string output = ask(query);
    if (output.ends_with('\n')) output.pop_back();
    return output;
  } catch (const InputError&) {
    throw_if_interrupted();  // Ctrl-C reaches git too.
    throw;
  }
}

Words words_in(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

void note_lineage(const Track& track, Entry& entry) {
  if (!entry.git) return;
  const std::string& commit = entry.git->commit;
  std::set<CommitLink> links = links_with(track, {commit});
  // Unlike its log, the commit itself names its parents even in a shallow clone.
  std::istringstream object(ask_git({"cat-file", "commit"}, {commit}));
  for (std::string line; std::getline(object, line) && !line.empty();) {
    const Words words = words_in(line);
    if (line.starts_with("parent ")) links.insert({words.back(), commit});
    // It ends in the time and the zone.
    if (line.starts_with("committer ") && words.size() > 2) {
      entry.committed_at = std::strtoll(words[words.size() - 2].c_str(), nullptr, 10);
    }
  }
  for (const Night& night : track.nights) {
    for (const Entry& other : night.entries) {
      for (const CommitLink& link : other.links) links.erase(link);
    }
  }
  entry.links.assign(links.begin(), links.end());
}

std::set<CommitLink> links_among(const Track& track) { return links_with(track, {}); }

}  // namespace peakmark
