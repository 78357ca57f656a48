# Loza Mencía and Janssen, the unpruned rows of Table 5.
name: rules-paper-unpruned
seed: 1
datasets: [emotions, scene, yeast, genbase, medical, enron, cal500, {name: mediamill, optional: true}, corel16k, bibtex, corel5k]
learners:
  - {learner: sbr_pos_default, params: {pruning: false}}
  - {learner: sbr_both_default, params: {pruning: false}}
evaluation: {splitter: none, threshold: own}
