# The standard baselines beside scored rules, stacking and our forest, on 20 of the sets of Bogatinovski, Todorovski,
# Džeroski and Kocev (2022). Three folds keep it short; a paper would take more, and `tune` the baselines.
name: comparative-study
seed: 1
datasets: [emotions, scene, yeast, genbase, medical, enron, cal500, birds, flags, foodtruck, slashdot, stackex-chess,
           virus-go, water-quality, plant-pseaac, langlog, gnegative-go, bibtex, corel5k, tmc2007-500]
learners: [br_logistic, cc, ecc, lp, rakel, mlknn, homer, scored_rules, sbr_pos_abstain, forest_flat]
metrics: [micro_f1, macro_f1, hamming_loss, subset_accuracy]
# Scored rules tune their threshold, so all do. That takes three more fits for each fold.
evaluation: {splitter: stratified, folds: 3, threshold: tuned, zero_division: zero}
