# The quicker random learners of the rules paper again, on the same folds with another seed.
name: rules-paper-reseeded
seed: 1
datasets: [emotions, scene, yeast, genbase, medical, enron, cal500]
learners:
  - {learner: br_pos, params: {random_state: 2}}
  - {learner: br_both, params: {random_state: 2}}
  - {learner: sbr_pos_abstain, params: {random_state: 2}}
  - {learner: sbr_both_abstain, params: {random_state: 2}}
  - {learner: sbr_pos_default, params: {random_state: 2}}
  - {learner: sbr_both_default, params: {random_state: 2}}
  - {learner: sbr_y_abstain, params: {random_state: 2}}
  - {learner: sbr_y_default, params: {random_state: 2}}
  - {learner: sbr_gibbs, params: {random_state: 2}}
  - {learner: seco_both, params: {random_state: 2, max_relearned: null}}
evaluation: {splitter: mulan, folds: 10, zero_division: mulan, whole_data: true, threshold: own}
