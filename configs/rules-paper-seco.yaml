# Loza Mencía and Janssen, the SeCo rows of Tables 6, 8 and 9, with the paper's exhaustive search.
name: rules-paper-seco
seed: 1
datasets: [emotions, scene, yeast, genbase, medical, enron, cal500]
learners:
  - {learner: seco_pos, params: {max_relearned: null}}
  - {learner: seco_pos_opt, params: {max_relearned: null}}
  - {learner: seco_both, params: {max_relearned: null}}
  - {learner: seco_both_opt, params: {max_relearned: null}}
evaluation: {splitter: mulan, folds: 10, zero_division: mulan, whole_data: true, threshold: own}
