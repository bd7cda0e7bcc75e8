# Wine: find groups
# Cluster wines without their label, and check the groups against the cultivars.
kutna: 1
steps:
  wine: {op: read, source: "sample:wine"}
  scaled: {op: normalize, from: wine}
  how_many: {op: choose_k, from: scaled}
  groups: {op: kmeans, from: scaled, k: 3}
  quality: {op: cluster_quality, from: groups}
layout:
  wine: [0, 60]
  scaled: [280, 60]
  how_many: [560, 120]
  groups: [560, 0]
  quality: [840, 0]
