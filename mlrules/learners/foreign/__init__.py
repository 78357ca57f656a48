"""Other people's classifiers, as learners and as their parts."""
