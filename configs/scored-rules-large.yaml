# Scored rules on the rules paper's large sets, on its folds.
name: scored-rules-large
seed: 1
datasets: [corel16k, bibtex, corel5k]
learners:
  - scored_rules
  - {name: baseline_tuned, learner: baseline, params: {optimize: micro_f1}}
metrics: [micro_f1, macro_f1, hamming_accuracy]
evaluation: {splitter: mulan, folds: 10, zero_division: mulan, threshold: own}
