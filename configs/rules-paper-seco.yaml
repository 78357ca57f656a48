# Loza Mencía and Janssen, the SeCo rows of Tables 6, 8 and 9.
name: rules-paper-seco
seed: 1
datasets: [emotions, scene, yeast, genbase, medical, enron, cal500]
learners: [seco_pos, seco_pos_opt, seco_both, seco_both_opt]
evaluation: {splitter: mulan, folds: 10, zero_division: mulan, whole_data: true}
