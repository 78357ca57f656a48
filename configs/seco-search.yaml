# What SeCo's default search costs in accuracy against the paper's exhaustive one (max_relearned: null).
name: seco-search
seed: 1
datasets: [yeast, genbase, medical, enron]
learners:
  - {learner: seco_pos, params: {max_relearned: [16, null]}}
  - {learner: seco_both, params: {max_relearned: [16, null]}}
metrics: [micro_f1]
evaluation: {splitter: mulan, folds: 10, zero_division: zero, threshold: own}
