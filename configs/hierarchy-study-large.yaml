# The hierarchy paper's methods with its own settings, and their controls, on larger sets without a hierarchy.
name: hierarchy-study-large
seed: 1
datasets: [corel5k, bibtex, tmc2007-500]
learners:
  - tree_flat
  - {name: tree_variance, learner: tree_flat, params: {criterion: variance}}
  - tree_single
  - tree_complete
  - tree_pct
  - {name: tree_complete_random, learner: tree_complete, params: {cluster_by: random}}
  - {name: tree_pct_random, learner: tree_pct, params: {cluster_by: random}}
  - forest_flat
  - {name: forest_variance, learner: forest_flat, params: {criterion: variance}}
  - forest_single
  - forest_complete
  - forest_pct
  - {name: forest_complete_random, learner: forest_complete, params: {cluster_by: random}}
  - {name: forest_pct_random, learner: forest_pct, params: {cluster_by: random}}
# The paper's nine measures, in the forms that do not depend on the order of the labels.
metrics:
  - hamming_loss
  - average_precision
  - coverage
  - one_error
  - ranking_loss
  - macro_auroc
  - macro_auprc
  - weighted_auprc
  - pooled_auprc
evaluation: {splitter: given, zero_division: zero, threshold: own}
