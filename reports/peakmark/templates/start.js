// Gives each part of the page its script.

function bringToLife(scope) {
  for (const element of scope.querySelectorAll("table[data-page]")) new Table(element);
  for (const element of scope.querySelectorAll("[data-marks]")) new Readings(element);
  for (const element of scope.querySelectorAll(".difference")) showDifference(element);
  for (const element of scope.querySelectorAll(".explorer")) new Explorer(element);
  for (const element of scope.querySelectorAll("article.history")) new Nights(element);
}

bringToLife(document);
