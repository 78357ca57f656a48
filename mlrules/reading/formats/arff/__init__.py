"""ARFF, as Weka, Mulan, MEKA and CLUS write it."""
