"""Predictive clustering trees and forests, and the label hierarchies that guide them."""
