# Iris: a decision tree
# Tell three species apart, and score the tree on flowers that it has not seen.
kutna: 1
steps:
  iris: {op: read, source: "sample:iris"}
  petals: {op: plot_scatter, from: iris, x: petal_length, y: petal_width}
  tree: {op: decision_tree, from: iris, max_depth: 3}
  score: {op: cross_validate, from: tree}
layout:
  iris: [0, 80]
  petals: [200, 160]
  tree: [200, 0]
  score: [400, 0]
notes:
  - {text: "Run the process, then select a step to see its result. Click a cell of the score's confusion matrix to see those flowers.", x: 336, y: 128, width: 264, height: 104}
