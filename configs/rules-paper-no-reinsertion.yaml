# Loza Mencía and Janssen: the SeCo⁺ models of Table 6, which unlike those of Tables 8 and 9 lack re-insertion.
name: rules-paper-no-reinsertion
seed: 1
datasets: [emotions, scene, yeast, genbase, medical, enron, cal500]
learners:
  - {learner: seco_pos, params: {max_relearned: null, reinsert: false}}
  - {learner: seco_pos_opt, params: {max_relearned: null, reinsert: false}}
evaluation: {splitter: none, threshold: own}
