# Baskets: association rules
# Find the items that sell together, in made-up shopping baskets.
kutna: 1
steps:
  baskets: {op: generate_data, kind: baskets, rows: 2000}
  itemsets: {op: frequent_itemsets, from: baskets, min_support: 0.05}
  rules: {op: association_rules, from: itemsets, min_confidence: 0.6}
layout:
  baskets: [0, 0]
  itemsets: [200, 0]
  rules: [400, 0]
