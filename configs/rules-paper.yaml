# Loza Mencía and Janssen, Tables 8 to 10, without the SeCo rows (rules-paper-seco.yaml).
name: rules-paper
seed: 1
datasets: [emotions, scene, yeast, genbase, medical, enron, cal500, {name: mediamill, optional: true}, corel16k, bibtex, corel5k]
learners:
  - br_pos
  - br_both
  - sbr_pos_abstain
  - sbr_both_abstain
  - sbr_pos_default
  - sbr_both_default
  - sbr_y_abstain
  - sbr_y_default
  - sbr_gibbs
  - pcr
  # The paper's BR± row mixes this setting with the one above.
  - {name: br_both_unoptimised, learner: br_both, params: {optimizations: 0}}
evaluation: {splitter: mulan, folds: 10, zero_division: mulan, whole_data: true, threshold: own}
