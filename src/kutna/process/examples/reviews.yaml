# Reviews: classify text
# Turn made-up hotel reviews into words, and learn which ones tell a good stay from a bad.
kutna: 1
steps:
  reviews: {op: read, source: "sample:reviews"}
  words: {op: tokenize, from: reviews}
  commonest: {op: vocabulary, from: words}
  weighted: {op: vectorize, from: words}
  model: {op: logistic_regression, from: weighted}
  score: {op: cross_validate, from: model}
layout:
  reviews: [0, 80]
  words: [184, 80]
  commonest: [368, 160]
  weighted: [368, 0]
  model: [552, 0]
  score: [736, 0]
