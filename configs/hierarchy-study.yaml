# Given, learned, random and no label hierarchy, on five sets that come with one. `make hierarchy-study` runs it.
name: hierarchy-study
seed: 1
datasets: [cellcycle-fun, derisi-fun, eisen-fun, gasch2-fun, spo-fun]
learners:
  # Single trees stop at a size of leaf, which means the same under every hierarchy. An F-test does not: it leaves
  # flat trees with hardly a split. With some 500 labels, forests and rankings get half the paper's 100 trees.
  - {name: tree_flat, learner: tree_flat, params: &tree {min_leaf: 100, ranking_trees: 50, optimize: micro_f1}}
  - {name: tree_variance, learner: tree_flat, params: {<<: *tree, criterion: variance}}
  - {name: tree_given, learner: tree_flat, params: {<<: *tree, hierarchy: given}}
  # Like the published tree.
  - {name: tree_given_f_test, learner: tree_flat, params: {hierarchy: given, f_test: 0.01, optimize: micro_f1}}
  - {name: tree_complete, learner: tree_complete, params: *tree}
  - {name: tree_pct, learner: tree_pct, params: *tree}
  - {name: tree_complete_random, learner: tree_complete, params: {<<: *tree, cluster_by: random}}
  - {name: tree_pct_random, learner: tree_pct, params: {<<: *tree, cluster_by: random}}
  - {name: forest_flat, learner: forest_flat, params: &forest {n_trees: 50, ranking_trees: 50, optimize: micro_f1}}
  - {name: forest_variance, learner: forest_flat, params: {<<: *forest, criterion: variance}}
  - {name: forest_given, learner: forest_flat, params: {<<: *forest, hierarchy: given}}
  - {name: forest_complete, learner: forest_complete, params: *forest}
  - {name: forest_pct, learner: forest_pct, params: *forest}
  - {name: forest_complete_random, learner: forest_complete, params: {<<: *forest, cluster_by: random}}
  - {name: forest_pct_random, learner: forest_pct, params: {<<: *forest, cluster_by: random}}
  - scored_rules
metrics: [pooled_auprc, clus_pooled_auprc, hierarchical_precision, hierarchical_recall, hierarchical_f1, hierarchy_violations]
evaluation: {splitter: given, threshold: own}
