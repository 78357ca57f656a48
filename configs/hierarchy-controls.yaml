# Controls for the hierarchy paper's claims, with five seeds: flat models with the hierarchical ones' criterion,
# and hierarchies that are clustered from random numbers.
name: hierarchy-controls
seed: 1
datasets: [emotions, scene, yeast, medical, enron]
learners:
  - tree_flat
  - {name: tree_variance, learner: tree_flat, params: {criterion: variance}}
  - tree_single
  - tree_complete
  - tree_pct
  - {name: tree_single_random, learner: tree_single, params: {cluster_by: random}}
  - {name: tree_complete_random, learner: tree_complete, params: {cluster_by: random}}
  - {name: tree_pct_random, learner: tree_pct, params: {cluster_by: random}}
  - forest_flat
  - {name: forest_variance, learner: forest_flat, params: {criterion: variance}}
  - forest_single
  - forest_complete
  - forest_pct
  - {name: forest_single_random, learner: forest_single, params: {cluster_by: random}}
  - {name: forest_complete_random, learner: forest_complete, params: {cluster_by: random}}
  - {name: forest_pct_random, learner: forest_pct, params: {cluster_by: random}}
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
  - average_precision
  - coverage
  - one_error
  - ranking_loss
  - macro_auroc
  - macro_auprc
  - weighted_auprc
  - pooled_auprc
  - train_hamming_loss
  - train_average_precision
  - train_pooled_auprc
evaluation: {splitter: given, repeats: 5, zero_division: zero, threshold: own}
