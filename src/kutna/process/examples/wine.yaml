# Wine: compare learners
# Try three learners on the same folds, and see whether the best is really better.
kutna: 1
steps:
  wine: {op: read, source: "sample:wine"}
  # Validation fits this again in each fold, so no test row has a part in the scaling.
  scaled: {op: normalize, from: wine}
  neighbours: {op: knn, from: scaled}
  bayes: {op: naive_bayes, from: wine}
  tree: {op: decision_tree, from: wine}
  ranking: {op: compare, from: [neighbours, bayes, tree]}
layout:
  wine: [0, 144]
  scaled: [200, 0]
  neighbours: [400, 0]
  bayes: [400, 144]
  tree: [400, 288]
  ranking: [600, 144]
