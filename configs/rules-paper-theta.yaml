# Loza Mencía and Janssen: BR± with the θ that the text gives, where the default is the one that fits the tables.
name: rules-paper-theta
seed: 1
datasets: [emotions, scene, yeast, genbase, medical, enron, cal500]
learners:
  - {learner: br_both, params: {min_remaining: 0.01}}
evaluation: {splitter: mulan, folds: 10, zero_division: mulan, threshold: own}
