# Nikoloski, Kocev and Džeroski, Tables 2 and 3: the given splits, with the measures as CLUS computes them.
name: hierarchy-paper
seed: 1
datasets: [emotions, scene, yeast, medical, enron, {name: mediamill, optional: true}]
learners: [tree_flat, tree_single, tree_complete, tree_pct, forest_flat, forest_single, forest_complete, forest_pct]
metrics:
  - hamming_loss
  - clus_average_precision
  - clus_coverage
  - clus_one_error
  - clus_ranking_loss
  - clus_macro_auroc
  - clus_macro_auprc
  - clus_weighted_auprc
  - clus_pooled_auprc
evaluation: {splitter: given, zero_division: zero, threshold: own}
