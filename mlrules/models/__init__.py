"""Fitted models: plain data that predicts, explains and prints itself."""
