# Digits: train and test
# Learn handwritten digits from most of the images, and find the mistakes among the rest.
kutna: 1
steps:
  digits: {op: read, source: "sample:digits"}
  parts: {op: split, from: digits, ratios: [0.7, 0.3]}
  forest: {op: random_forest, from: parts.train}
  scored: {op: apply, from: [forest, parts.test]}
  score: {op: performance, from: scored}
layout:
  digits: [0, 112]
  parts: [168, 112]
  forest: [368, 0]
  scored: [536, 112]
  score: [704, 112]
