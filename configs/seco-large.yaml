# The SeCo rows that the rules paper lacks, because its SeCo did not finish on these sets.
name: seco-large
seed: 1
datasets: [corel16k, bibtex, corel5k]
learners: [seco_pos, seco_pos_opt, seco_both, seco_both_opt]
evaluation: {splitter: mulan, folds: 10, zero_division: mulan, threshold: own}
