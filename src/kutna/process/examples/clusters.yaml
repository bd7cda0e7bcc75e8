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
  wine: [0, 80]
  scaled: [200, 80]
  how_many: [400, 160]
  groups: [400, 0]
  quality: [600, 0]
