# Scored rules beside the rules paper's best learners, our forest, the tuned baseline and BOOMER, on the paper's folds.
# BOOMER pins older libraries, so use a separate environment, with Python 3.12 or later for its current release:
# pip install . mlrl-boomer
name: scored-rules
seed: 1
datasets: [emotions, scene, yeast, genbase, medical, enron, cal500]
learners:
  - scored_rules
  - {name: scored, learner: scored_rules, params: {conditions_per_label: [2, 5]}}
  - br_pos
  - sbr_pos_abstain
  - sbr_pos_default
  - forest_flat
  - {name: forest_tuned, learner: forest_flat, params: {optimize: micro_f1}}
  - {name: baseline_tuned, learner: baseline, params: {optimize: micro_f1}}
  - name: boomer  # It stops at its first rule if it draws only constant features, as on genbase.
    learner: sklearn.pipeline.Pipeline
    params:
      steps: [[[varying, {learner: sklearn.feature_selection.VarianceThreshold}], [boomer, {learner: mlrl.boosting.BoomerClassifier}]]]
metrics: [micro_f1, macro_f1, hamming_accuracy]
evaluation: {splitter: mulan, folds: 10, zero_division: mulan, threshold: own}
